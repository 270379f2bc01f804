//! Why a regex is refused.

use crate::limits::Limit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegexError {
    Syntax(&'static str),
    Limit(Limit),
}
