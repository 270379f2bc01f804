//! What a FileCheck call would read, found without running it.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::Path;

use crate::options::{self, Options, Request};
use crate::regex;
use crate::source::end_of_line;
use crate::syntax::{self, DirectiveHead, Kind, Pattern, Symbols};

/// A command line that FileCheck accepts.
pub struct Call(Options);

/// A directive, as offsets into the file as it is written.
pub struct Directive {
    pub prefix: Range<usize>,
    pub pattern: Range<usize>,
    /// It is a `-NOT`.
    pub is_negative: bool,
    pub escapes: Vec<LetterEscape>,
}

/// A backslash and a letter in a regex. FileCheck gives none of them a meaning.
pub struct LetterEscape {
    /// Of the backslash.
    pub offset: usize,
    pub letter: u8,
    pub is_in_brackets: bool,
}

/// The pattern of an `--implicit-check-not`.
pub struct Implicit<'a> {
    pub pattern: &'a [u8],
    /// What FileCheck prints before it goes on without the rest of the pattern.
    pub error: Option<Vec<u8>>,
    /// With offsets into `pattern`.
    pub escapes: Vec<LetterEscape>,
}

/// `NEXT`, `LABEL` and the other suffixes that take no number.
pub fn suffixes() -> impl Iterator<Item = &'static str> {
    Kind::SUFFIXED.into_iter().map(|kind| &kind.suffix()[1..])
}

pub fn is_prefix_character(byte: u8) -> bool {
    options::is_prefix_character(byte)
}

impl Call {
    /// `args` start with the program's name. None if FileCheck would check nothing.
    pub fn parse(args: &[OsString], env_options: Option<&OsStr>, cwd: &Path) -> Option<Self> {
        let command_line = options::parse(args, env_options, cwd);
        (command_line.request == Request::Check).then_some(Self(command_line.options))
    }

    /// A call with one check prefix, which is not empty. No comment prefixes means the default ones.
    pub fn with_prefix(prefix: &[u8], comment_prefixes: &[&[u8]]) -> Self {
        let mut options = Options::default();
        options.check_prefixes = vec![prefix.to_vec()];
        options.comment_prefixes = comment_prefixes.iter().map(|prefix| prefix.to_vec()).collect();
        Self(options)
    }

    pub fn check_file(&self) -> &[u8] {
        &self.0.check_file
    }

    pub fn input_file(&self) -> Option<&[u8]> {
        self.0.input_file.as_deref()
    }

    pub fn check_prefixes(&self) -> Vec<&[u8]> {
        self.0.check_prefixes()
    }

    pub fn comment_prefixes(&self) -> Vec<&[u8]> {
        self.0.comment_prefixes()
    }

    /// Those in `part` of the text. Unlike FileCheck, this goes on after a malformed directive.
    pub fn directives(&self, text: &[u8], part: Range<usize>) -> Vec<Directive> {
        let text = &text[..part.end];
        let mut directives = Vec::new();
        let mut read = |part: Range<usize>| {
            let (base, part) = (part.start, &text[part]);
            let scan = syntax::scan(part, &self.0);
            directives.extend(scan.heads.iter().map(|head| self.describe(part, base, head)));
            scan.error.map(|error| end_of_line(text, base + error.messages[0].0))
        };
        // A scan looks ahead for every prefix, so starting one over the whole rest after each error is quadratic.
        let mut start = read(part).unwrap_or(text.len());
        while start < text.len() {
            let end = end_of_line(text, start + 1);
            read(start..text.len().min(end + 1));
            start = end;
        }
        directives
    }

    fn describe(&self, text: &[u8], base: usize, head: &DirectiveHead) -> Directive {
        let moved = |span: &Range<usize>| base + span.start..base + span.end;
        let mut escapes = if text[head.pattern.clone()].contains(&b'\\') {
            letter_escapes(text, &syntax::parse_alone(text, head, &self.0))
        } else {
            Vec::new()
        };
        escapes.iter_mut().for_each(|escape| escape.offset += base);
        let is_negative = head.kind == Kind::Not;
        Directive {
            prefix: moved(&head.prefix),
            pattern: moved(&head.pattern),
            is_negative,
            escapes,
        }
    }

    pub fn implicit_nots(&self) -> impl Iterator<Item = Implicit<'_>> {
        self.0.implicit_nots.iter().map(|pattern| {
            let source = syntax::implicit_source(pattern);
            let (directive, error) =
                syntax::parse_implicit(&source, 1, &self.0, &mut Symbols::new());
            let mut escapes = letter_escapes(&source.text, &directive.pattern);
            escapes.iter_mut().for_each(|escape| escape.offset -= directive.pattern.span.start);
            let error = error
                .and_then(|error| error.messages.into_iter().next())
                .map(|(_, message)| message);
            Implicit { pattern, error, escapes }
        })
    }
}

fn letter_escapes(text: &[u8], pattern: &Pattern) -> Vec<LetterEscape> {
    let mut escapes = Vec::new();
    for span in pattern.template().iter().flat_map(|template| &template.escaped_regexes) {
        let (mut offset, mut brackets_end) = (span.start, 0);
        while offset < span.end {
            let is_in_brackets = offset < brackets_end;
            match text[offset..span.end] {
                [b'[', ..] if !is_in_brackets => {
                    brackets_end =
                        offset + regex::bracket_length(&text[offset..span.end]).unwrap_or(0);
                }
                [b'\\', letter, ..] => {
                    if letter.is_ascii_alphabetic() {
                        escapes.push(LetterEscape { offset, letter, is_in_brackets });
                    }
                    offset += 1;
                }
                _ => {}
            }
            offset += 1;
        }
    }
    escapes
}
