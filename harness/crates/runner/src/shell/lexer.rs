//! Cuts a RUN line into words and operators, by lit's rules, which are not quite the shell's.

use system::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// It has a `*` or `?` outside quotes.
    pub is_glob: bool,
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Token {
    Word(Word),
    /// `;`, `&`, `&&`, `|` or `||`.
    Separator(&'static str),
    /// The operator, and the descriptor written before it.
    Redirect(&'static str, Option<u32>),
}

const SEPARATORS: [&str; 5] = ["||", "&&", "|", "&", ";"];
const REDIRECTS: [&str; 7] = ["&>", ">&", ">>", "<&", "<>", ">", "<"];

/// On Windows, where `escapes` is off, a backslash outside quotes is part of a path.
pub fn tokenize(line: &str, escapes: bool) -> Result<Vec<Token>, String> {
    let mut lexer = Lexer { rest: line, escapes };
    let mut tokens = Vec::new();
    loop {
        lexer.rest = text::trim_start(lexer.rest);
        tokens.push(if let Some(operator) = lexer.take_any(&REDIRECTS) {
            Token::Redirect(operator, None)
        } else if let Some(operator) = lexer.take_any(&SEPARATORS) {
            Token::Separator(operator)
        } else if let Some(first) = lexer.take() {
            lexer.word(first)?
        } else {
            return Ok(tokens);
        });
    }
}

struct Lexer<'a> {
    rest: &'a str,
    escapes: bool,
}

fn is_wildcard(c: char) -> bool {
    c == '*' || c == '?'
}

impl Lexer<'_> {
    fn take(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn take_any(&mut self, operators: &[&'static str]) -> Option<&'static str> {
        let operator = *operators.iter().find(|operator| self.rest.starts_with(**operator))?;
        self.rest = &self.rest[operator.len()..];
        Some(operator)
    }

    fn word(&mut self, first: char) -> Result<Token, String> {
        // A word's first character escapes nothing, and is a wildcard only in a word of plain text.
        let is_plain = || {
            !self
                .rest
                .split(text::is_space)
                .next()
                .unwrap_or("")
                .contains(['|', '&', '<', '>', '\'', '"', ';', '\\'])
        };
        let mut is_glob = is_wildcard(first) && is_plain();
        let mut text =
            if first == '\'' || first == '"' { self.quoted(first)? } else { first.to_string() };
        let mut has_quoted_wildcard = false;
        while let Some(c) =
            self.rest.chars().next().filter(|&c| !text::is_space(c) && !"|&;".contains(c))
        {
            if c == '<' || c == '>' {
                let descriptor =
                    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()));
                match descriptor.and_then(|_| self.take_any(&REDIRECTS)) {
                    Some(operator) => return Ok(Token::Redirect(operator, descriptor)),
                    None => break,
                }
            }
            self.take();
            match c {
                '\'' | '"' => {
                    let quoted = self.quoted(c)?;
                    has_quoted_wildcard |= quoted.contains(is_wildcard);
                    text += &quoted;
                }
                '\\' if self.escapes => {
                    text.push(self.take().ok_or("the line ends in a backslash")?)
                }
                _ => {
                    is_glob |= is_wildcard(c);
                    text.push(c);
                }
            }
        }
        if is_glob && has_quoted_wildcard {
            return Err(format!(
                "{} has wildcards both inside and outside quotes",
                text::quoted(&text)
            ));
        }
        Ok(Token::Word(Word { text, is_glob }))
    }

    fn quoted(&mut self, quote: char) -> Result<String, String> {
        let mut text = String::new();
        loop {
            match self.take().ok_or_else(|| format!("a {quote} is never closed"))? {
                c if c == quote => return Ok(text),
                '\\' if quote == '"' && self.rest.starts_with(['"', '\\', '$']) => {
                    text.extend(self.take())
                }
                c => text.push(c),
            }
        }
    }
}
