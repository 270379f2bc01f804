//! A FileCheck directive that failed, with the lines of input that show why.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

/// The first directive that failed in a call of the built-in FileCheck, decoded for display.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FailedCheck {
    /// The check file.
    pub file: String,
    /// None for an `--implicit-check-not`.
    pub line: Option<usize>,
    /// Such as `CHECK-NEXT: ret [[RESULT]]`.
    pub directive: String,
    /// What is wrong, in a few words.
    pub problem: String,
    /// Each variable or expression that the pattern uses, and its value.
    pub values: Vec<(String, String)>,
    pub lines: Vec<InputLine>,
    /// The line of the first directive that failed in each later `CHECK-LABEL` block.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later_failures: Vec<usize>,
}

/// A line that FileCheck read, or expected to read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InputLine {
    /// None for a line that was only expected.
    pub number: Option<usize>,
    pub text: String,
    pub role: LineRole,
    /// Of an `Actual` line, the bytes that stand where the expected ones should. None is all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<Range<usize>>,
}

impl InputLine {
    /// The text before, in and after `compared`. That may come from a file, and not fit.
    pub fn parts(&self) -> [&str; 3] {
        match self.compared.clone().filter(|part| self.text.get(part.clone()).is_some()) {
            Some(part) => {
                [&self.text[..part.start], &self.text[part.clone()], &self.text[part.end..]]
            }
            None => ["", &self.text, ""],
        }
    }
}

/// What a line has to do with a failed check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineRole {
    Context,
    /// The pattern, filled in. The line that it differs from follows, if any is like it.
    Expected,
    /// The line that was probably meant.
    Actual,
    /// A line that should not be there, and the bytes of it that are to blame.
    Unwanted(Range<usize>),
}
