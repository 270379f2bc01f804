//! The options that a command line gives, with their defaults.

use std::collections::BTreeSet;

use crate::printer::bytes;

/// Of several values of a flag, the last in this order wins; so too for [`DumpFilter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpInput {
    Never,
    Fail,
    Always,
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) check_file: Vec<u8>,
    pub(crate) input_file: Option<Vec<u8>>,
    pub(crate) check_prefixes: Vec<Vec<u8>>,
    pub(crate) comment_prefixes: Vec<Vec<u8>>,
    pub(crate) implicit_nots: Vec<Vec<u8>>,
    pub(crate) defines: Vec<Vec<u8>>,
    pub(crate) allow_empty: bool,
    pub(crate) allow_unused_prefixes: bool,
    pub(crate) allow_dag_overlap: bool,
    pub(crate) scope_variables: bool,
    pub(crate) ignore_case: bool,
    pub(crate) match_full_lines: bool,
    pub(crate) strict_whitespace: bool,
    pub(super) verbose: bool,
    pub(crate) very_verbose: bool,
    pub(crate) colour: Option<bool>,
    pub(super) dump_input: Option<DumpInput>,
    pub(super) dump_filter: Option<DumpFilter>,
    pub(super) dump_context: Option<usize>,
    pub(crate) dump_label_width: usize,
    /// No flag sets it: nobody reads the diagnostics, and only the first failure matters.
    pub(crate) is_observed: bool,
    /// Nor this: the observer wants the first failure of each `LABEL` block after all.
    pub(crate) observes_every_block: bool,
}

impl Options {
    pub(crate) fn check_prefixes(&self) -> Vec<&[u8]> {
        given_or(&self.check_prefixes, &[b"CHECK"])
    }

    pub(crate) fn comment_prefixes(&self) -> Vec<&[u8]> {
        given_or(&self.comment_prefixes, &[b"COM", b"RUN"])
    }

    /// Whether blanks at either end of a pattern are part of it.
    pub(crate) fn keeps_pattern_blanks(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    /// Keeps a finding for each match, whatever the flags say.
    pub(crate) fn observe(&mut self) {
        (self.verbose, self.very_verbose, self.is_observed) = (true, false, true);
        self.dump_input = Some(DumpInput::Always);
    }

    pub(crate) fn verbose(&self) -> bool {
        self.verbose || self.very_verbose
    }

    pub(crate) fn dump_input(&self) -> DumpInput {
        self.dump_input.unwrap_or(DumpInput::Fail)
    }

    pub(crate) fn dump_filter(&self) -> DumpFilter {
        let default = if self.dump_input() == DumpInput::Always {
            DumpFilter::All
        } else {
            DumpFilter::Error
        };
        self.dump_filter.unwrap_or(default)
    }

    pub(crate) fn dump_context(&self) -> usize {
        self.dump_context.unwrap_or(5)
    }

    /// The messages about values that parse but make no sense.
    pub(super) fn errors(&self) -> Vec<u8> {
        if self.check_file.is_empty() {
            return bytes!("<check-file> not specified\n");
        }
        let about_defines = self.defines.iter().filter_map(|define| {
            let missing = match memchr::memchr(b'=', define) {
                None => "equal sign",
                Some(0) => "variable name",
                Some(_) => return None,
            };
            Some(bytes!("Missing ", missing, " in command-line definition '-D", define, "'\n"))
        });
        let about_defines: Vec<u8> = about_defines.flatten().collect();
        if about_defines.is_empty() {
            self.prefix_error().unwrap_or_default()
        } else {
            about_defines
        }
    }

    fn prefix_error(&self) -> Option<Vec<u8>> {
        let mut taken = BTreeSet::new();
        if self.check_prefixes.is_empty() {
            taken.extend(self.check_prefixes());
        }
        if self.comment_prefixes.is_empty() {
            taken.extend(self.comment_prefixes());
        }
        let checks = self.check_prefixes.iter().map(|prefix| ("check", prefix));
        let comments = self.comment_prefixes.iter().map(|prefix| ("comment", prefix));
        checks.chain(comments).find_map(|(role, prefix)| {
            let rule = if prefix.is_empty() {
                bytes!("not be the empty string")
            } else if !prefix.iter().copied().all(is_prefix_character) {
                let characters = "alphanumeric characters, hyphens, and underscores";
                bytes!("start with a letter and contain only ", characters, ": '", prefix, "'")
            } else if !taken.insert(prefix) {
                bytes!("be unique among check and comment prefixes: '", prefix, "'")
            } else {
                return None;
            };
            Some(bytes!("error: supplied ", role, " prefix must ", rule, "\n"))
        })
    }
}

fn given_or<'a>(given: &'a [Vec<u8>], default: &[&'a [u8]]) -> Vec<&'a [u8]> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(Vec::as_slice).collect() }
}

pub(crate) fn is_prefix_character(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// What the command line asks for, or what is wrong with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Request {
    Check,
    Help,
    DumpHelp,
    Version,
    BadFlag {
        is_unknown: bool,
    },
    BadValue,
    OverLimit,
    /// The system failed to read a response file.
    ReadFailed,
}

pub(crate) struct CommandLine {
    pub(crate) request: Request,
    pub(crate) options: Options,
    /// Whole lines for standard error.
    pub(crate) errors: Vec<u8>,
}

impl CommandLine {
    /// Whether another FileCheck would answer differently.
    pub(crate) fn is_unfamiliar(&self) -> bool {
        use Request::*;
        matches!(self.request, Help | DumpHelp | Version | BadFlag { is_unknown: true })
    }
}
