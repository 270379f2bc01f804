//! Cuts a RUN line into words and operators, by lit's rules, which are not quite bash's.

use system::{host, text};

use super::syntax::{Connector, Dialect, RedirectOperator, SyntaxError, Word};

#[derive(Debug)]
pub(super) enum Token {
    Word(Word),
    Pipe,
    Connector(Connector),
    /// With the descriptor that is written before it.
    Redirect(RedirectOperator, Option<u32>),
}

pub(super) fn tokenize(line: &str, dialect: Dialect) -> Result<Vec<Token>, SyntaxError> {
    let mut lexer = Lexer { line, rest: line, is_internal: dialect == Dialect::Internal };
    let mut tokens = Vec::new();
    loop {
        lexer.rest = text::trim_start(lexer.rest);
        if lexer.rest.is_empty() {
            return Ok(tokens);
        }
        tokens.push(match lexer.operator() {
            Some(operator) => operator,
            None => lexer.word()?,
        });
    }
}

struct Lexer<'a> {
    line: &'a str,
    rest: &'a str,
    is_internal: bool,
}

fn is_wildcard(c: char) -> bool {
    c == '*' || c == '?'
}

impl Lexer<'_> {
    fn offset(&self) -> usize {
        self.line.len() - self.rest.len()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn redirect(&mut self) -> Option<RedirectOperator> {
        RedirectOperator::ALL.into_iter().find(|operator| self.eat(operator.spelling()))
    }

    fn operator(&mut self) -> Option<Token> {
        if let Some(operator) = self.redirect() {
            return Some(Token::Redirect(operator, None));
        }
        let connectors =
            [Connector::Or, Connector::And, Connector::Background, Connector::Sequence];
        if let Some(connector) = connectors.into_iter().find(|it| self.eat(it.spelling())) {
            Some(Token::Connector(connector))
        } else if (!self.is_internal && self.eat("|&")) || self.eat("|") {
            Some(Token::Pipe)
        } else {
            // What stands between backticks is a command like any other.
            (!self.is_internal && self.eat("`")).then_some(Token::Connector(Connector::Sequence))
        }
    }

    fn word(&mut self) -> Result<Token, SyntaxError> {
        let start = self.offset();
        let (mut text, mut is_glob, mut has_quoted_wildcard) = (String::new(), false, false);
        while let Some(c) = self.rest.chars().next().filter(|&c| !self.ends_word(c)) {
            if c == '<' || c == '>' {
                if text.bytes().all(|byte| byte.is_ascii_digit())
                    && let Ok(descriptor) = text.parse()
                    && let Some(operator) = self.redirect()
                {
                    return Ok(Token::Redirect(operator, Some(descriptor)));
                }
                break;
            }
            let is_first = self.offset() == start;
            self.next();
            match c {
                '\'' | '"' => {
                    let quoted = self.quoted(c)?;
                    has_quoted_wildcard |= !is_first && quoted.contains(is_wildcard);
                    text += &quoted;
                }
                // In lit, a word's first character escapes nothing, and is a wildcard only in a word
                // of plain text.
                _ if is_first && self.is_internal => {
                    is_glob = is_wildcard(c) && self.is_at_plain_text();
                    text.push(c);
                }
                // A subshell's parenthesis is a word of its own; those of `-DF(x)=x` are not.
                '(' if is_first => {
                    text.push(c);
                    break;
                }
                // On Windows a backslash outside quotes is part of a path.
                '\\' if host::BACKSLASH_ESCAPES => match self.next() {
                    None if self.is_internal => return Err(SyntaxError::FinalBackslash),
                    escaped => text.extend(escaped),
                },
                _ => {
                    is_glob |= self.is_internal && is_wildcard(c);
                    text.push(c);
                }
            }
        }
        if is_glob && has_quoted_wildcard {
            return Err(SyntaxError::MixedWildcards(text));
        }
        Ok(Token::Word(Word { text, is_glob, span: start..self.offset() }))
    }

    fn ends_word(&self, c: char) -> bool {
        text::is_space(c) || matches!(c, '|' | '&' | ';') || (c == '`' && !self.is_internal)
    }

    /// Whether there is no operator, quote or backslash before the next space.
    fn is_at_plain_text(&self) -> bool {
        let special = self.rest.chars().find(|&c| text::is_space(c) || "|&<>'\";\\".contains(c));
        special.is_none_or(text::is_space)
    }

    fn quoted(&mut self, quote: char) -> Result<String, SyntaxError> {
        let mut text = String::new();
        loop {
            match self.next() {
                None if self.is_internal => return Err(SyntaxError::UnclosedQuote(quote)),
                Some('\\') if quote == '"' && self.rest.starts_with(['"', '\\', '$']) => {
                    text.extend(self.next());
                }
                Some(c) if c != quote => text.push(c),
                _ => return Ok(text),
            }
        }
    }
}
