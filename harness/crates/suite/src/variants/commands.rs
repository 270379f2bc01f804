//! Finds the commands in an expanded RUN line, in either shell's syntax, and where their words end.
//!
//! The shells' own parsers do not serve: the internal one keeps no positions, and the other is bash.

use system::{host, text};

use crate::shell::is_fortran_file;

#[derive(Debug, Clone, Default)]
pub struct Word {
    pub text: String,
    /// The offset in the line just after the word.
    pub end: usize,
}

#[derive(Debug, Default)]
pub struct Command {
    /// From the program on, without `not`, `env` and the like.
    pub words: Vec<Word>,
    /// The file after `<`.
    pub input: Option<String>,
    /// The files and descriptors after `>` and its kin.
    pub outputs: Vec<Word>,
    pub follows_pipe: bool,
    /// It is behind `not` or `!`.
    pub is_negated: bool,
}

impl Command {
    /// All the words; but of a call of `%test_errors`, `%test_modfile` or flang's scripts of those
    /// names, only the compiler and its arguments.
    pub fn words_from_compiler(&self) -> &[Word] {
        let is_checker = |word: &Word| {
            ["test_errors", "test_modfile"].contains(&word.program().trim_end_matches(".py"))
        };
        let Some(checker) = self.words.iter().take(3).position(is_checker) else {
            return &self.words;
        };
        let compiler =
            (checker + 2..self.words.len()).find(|&at| !is_fortran_file(&self.words[at].text));
        &self.words[compiler.unwrap_or(0)..]
    }
}

impl Word {
    /// The program that the word names, without its folder, `.exe` or `-22`.
    pub fn program(&self) -> &str {
        let file = self.text.rsplit(['/', '\\']).next().unwrap_or_default();
        let stem = file.strip_suffix(".exe").or_else(|| file.strip_suffix(".EXE")).unwrap_or(file);
        stem.rsplit_once('-').filter(|(_, end)| is_number(end)).map_or(stem, |(stem, _)| stem)
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

pub fn commands(line: &str) -> Vec<Command> {
    let (mut commands, mut command) = (Vec::new(), Command::default());
    let (mut at, mut redirect) = (0, None);
    while let Some(first) = line[at..].chars().next() {
        let rest = &line[at..];
        if text::is_space(first) {
            at += first.len_utf8();
        } else if let Some(operator) =
            ["&>", ">&", "<&", ">", "<"].iter().find(|op| rest.starts_with(**op))
        {
            command.words.pop_if(|word| word.end == at && is_number(&word.text));
            redirect = Some(*operator);
            at += operator.len();
        } else if is_separator(first) {
            let length = if ["||", "|&"].iter().any(|pair| rest.starts_with(pair)) { 2 } else { 1 };
            let follows_pipe = first == '|' && !rest.starts_with("||");
            commands.push(std::mem::replace(
                &mut command,
                Command { follows_pipe, ..Command::default() },
            ));
            redirect = None;
            at += length;
        } else {
            let word = word(line, at);
            at = word.end;
            match redirect.take() {
                None => command.words.push(word),
                Some("<") => command.input = Some(word.text),
                Some(_) => command.outputs.push(word),
            }
        }
    }
    commands.push(command);
    for command in &mut commands {
        let mut prefixes = command.words.drain(..prefix_length(&command.words));
        command.is_negated = prefixes.any(|word| ["not", "!"].contains(&word.program()));
    }
    commands.retain(|command| !command.words.is_empty());
    commands
}

fn is_separator(c: char) -> bool {
    "|&;`".contains(c)
}

fn word(line: &str, start: usize) -> Word {
    let (mut text, mut quote) = (String::new(), None);
    let mut chars = line[start..].char_indices().peekable();
    while let Some((offset, c)) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('"'), '\\') => {
                text.push(chars.next_if(|(_, c)| "\"\\$".contains(*c)).map_or(c, |(_, c)| c))
            }
            (None, '\'' | '"') => quote = Some(c),
            (None, '\\') if host::BACKSLASH_ESCAPES => text.extend(chars.next().map(|(_, c)| c)),
            // A subshell's parenthesis is a word of its own; those of `-DF(x)=x` are not.
            (None, '(') if offset == 0 => return Word { text: c.to_string(), end: start + 1 },
            (None, _) if text::is_space(c) || is_separator(c) || c == '<' || c == '>' => {
                return Word { text, end: start + offset };
            }
            _ => text.push(c),
        }
    }
    Word { text, end: line.len() }
}

/// How many words only say how to run the command after them.
fn prefix_length(words: &[Word]) -> usize {
    const PREFIXES: [&str; 15] = [
        "not", "!", "env", "(", "{", "if", "then", "else", "do", "while", "time", "exec",
        "timeout", "nice", "xargs",
    ];
    let mut length = 0;
    while let Some(word) = words.get(length) {
        let is_assignment =
            word.text.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '\\']));
        let is_option = length > 0 && (word.text.starts_with('-') || is_number(&word.text));
        if !PREFIXES.contains(&word.program()) && !is_assignment && !is_option {
            break;
        }
        length += if word.text == "-u" { 2 } else { 1 };
    }
    length.min(words.len())
}
