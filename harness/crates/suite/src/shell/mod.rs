//! The syntax of RUN lines: one parser and one tree for the runner, `--print-script`, triples, lint
//! and watch.

mod calls;
mod lexer;
mod parser;
mod prefixes;
mod readfile;
mod syntax;

pub use calls::{ProgramCall, is_fortran_file, program_calls};
pub use parser::parse;
pub use prefixes::{EnvChange, Negation, PrefixError, Prefixes};
pub use readfile::{Segment, segments};
pub use syntax::{
    Connector, Dialect, Pipeline, Redirect, RedirectKind, RedirectOperator, ShellCommand,
    SyntaxError, Word,
};
