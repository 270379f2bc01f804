//! Reads a check file, and the patterns and definitions of the command line. Nothing here sees the input.
//!
//! Every part keeps its span, as byte offsets into the source that it came from.

mod cursor;
mod defines;
mod directive;
mod error;
mod expression;
mod pattern;
mod scan;
mod symbols;

pub(crate) use defines::{Define, Defines};
pub(crate) use directive::{
    Directive, Origin, implicit_source, parse_alone, parse_directives, parse_implicit,
    unused_prefix_error,
};
pub(crate) use error::{ErrorClass, SyntaxError};
pub(crate) use expression::{Expression, Instruction, Operator};
pub(crate) use pattern::{Body, Part, Pattern, Substitution, Template, parts};
pub(crate) use scan::{DirectiveHead, Kind, Scan, scan};
pub(crate) use symbols::{NumberId, StringId, Symbols, Variable};
