//! The reasons for which failing directives are not edited.

use std::fmt;

/// For one group of `DAG` directives. It is checked again for each edit, so the time grows with the square of this.
pub(super) const MAX_EDITS: usize = 1000;

/// Why the checks were left alone.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// In the check file as it was given.
    pub line: Option<usize>,
    pub(super) reason: RefusalReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RefusalReason {
    Broken,
    Excluded,
    TooFew,
    Gone,
    Moved,
    Ambiguous,
    ChangesBlock,
    Loosens,
    StrandsNot,
    MovesLineNumbers,
    Unwritable,
    BreaksComment,
    TooMany,
}

impl RefusalReason {
    pub(super) fn at(self, line: Option<usize>) -> Refusal {
        Refusal { line, reason: self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.reason {
            RefusalReason::Broken => "the checks have an error of their own",
            RefusalReason::Excluded => "the output has text that a check forbids",
            RefusalReason::TooFew => "the output has fewer matches than the check counts",
            RefusalReason::Gone => "no line of the output is clearly the one that the check means",
            RefusalReason::Moved => "the check's text is elsewhere in the output",
            RefusalReason::Ambiguous => "several lines of the output fit the check equally well",
            RefusalReason::ChangesBlock => "a regex or a variable would have to change",
            RefusalReason::Loosens => "the edited check would accept the old output too",
            RefusalReason::StrandsNot => {
                "a NOT check beside it names the old text, and could no longer fail"
            }
            RefusalReason::MovesLineNumbers => {
                "new lines are needed, which would move a later check's @LINE"
            }
            RefusalReason::Unwritable => "the new output cannot be written as a check here",
            RefusalReason::BreaksComment => {
                "the new output cannot be written here, since it would change where a comment ends"
            }
            RefusalReason::TooMany => {
                return write!(f, "more than {MAX_EDITS} checks of one DAG group fail");
            }
        })
    }
}
