//! A fault in a check file or in a pattern on the command line.

use crate::limits::Limit;

/// LLVM reports each class a little differently, and scripts see the difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorClass {
    Plain,
    /// Followed by an empty line.
    Spaced,
    /// The exit code is 1, not 2.
    StrayBracket,
    Limit,
}

#[derive(Debug)]
pub(crate) struct SyntaxError {
    /// Offsets with their messages. Only conflicting formats give more than one.
    pub(crate) messages: Vec<(usize, Vec<u8>)>,
    pub(crate) class: ErrorClass,
}

impl SyntaxError {
    pub(super) fn new(class: ErrorClass, offset: usize, message: impl Into<Vec<u8>>) -> Self {
        Self { messages: vec![(offset, message.into())], class }
    }

    pub(super) fn plain(offset: usize, message: impl Into<Vec<u8>>) -> Self {
        Self::new(ErrorClass::Plain, offset, message)
    }

    pub(super) fn spaced(offset: usize, message: impl Into<Vec<u8>>) -> Self {
        Self::new(ErrorClass::Spaced, offset, message)
    }

    pub(crate) fn limit(offset: usize, limit: Limit) -> Self {
        Self::new(ErrorClass::Limit, offset, limit.to_string())
    }
}
