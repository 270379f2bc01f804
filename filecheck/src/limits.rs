//! What ends a call without a verdict: a stated limit, or cancellation.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

/// The depth of regex groups, of parentheses and calls in numeric expressions, and of response files.
pub(crate) const NESTING: usize = 100;
/// The atoms that counted repeats and back-references may add to a regex.
pub(crate) const REGEX_GROWTH: usize = 1_000_000;
pub(crate) const BACKTRACK_STEPS: u64 = 500_000_000;
pub(crate) const BACKTRACK_STEPS_PER_BYTE: u64 = 10_000;
pub(crate) const PRECISION: u32 = 1_000_000;
pub(crate) const PRODUCT_BITS: u64 = 4_000_000;
pub(crate) const RESPONSE_FILES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    RegexNesting,
    RegexSize,
    BackReferenceWork,
    ExpressionNesting,
    Precision,
    ProductSize,
    ResponseFiles,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("limit exceeded: ")?;
        match self {
            Self::RegexNesting => write!(f, "regex groups nest more than {NESTING} deep"),
            Self::RegexSize => {
                write!(f, "repeats make this regex more than {REGEX_GROWTH} atoms longer")
            }
            Self::BackReferenceWork => write!(
                f,
                "matching back-references takes more than {BACKTRACK_STEPS} steps; \
                 narrow the regexes of the variables that this line defines and uses"
            ),
            Self::ExpressionNesting => {
                write!(f, "numeric expression nests more than {NESTING} deep")
            }
            Self::Precision => write!(f, "precision is more than {PRECISION} digits"),
            Self::ProductSize => write!(f, "product has more than {PRODUCT_BITS} bits"),
            Self::ResponseFiles => {
                write!(
                    f,
                    "response files nest more than {NESTING} deep or number more than {RESPONSE_FILES}"
                )
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interrupt {
    Limit(Limit),
    Cancelled,
}

#[derive(Clone, Copy)]
pub(crate) struct Cancel<'a>(pub(crate) &'a AtomicBool);

impl Cancel<'_> {
    #[inline]
    pub(crate) fn check(self) -> Result<(), Interrupt> {
        if self.0.load(Ordering::Relaxed) { Err(Interrupt::Cancelled) } else { Ok(()) }
    }
}
