//! Why a test failed, in a form that is equal for the tests that one change has broken.
//!
//! Causes only arrange what is shown. No verdict, advice or stored signature depends on them.

mod edit;
mod message;
mod tokens;

use std::cmp::Reverse;

use indexmap::IndexMap;
use system::text;

use self::edit::Edit;
use self::tokens::{shape, tokens};
use crate::check::{FailedCheck, LineRole};
use crate::output::filecheck_error_location;
use crate::result::TestResult;
use crate::steps::Stream;

/// How much of a failure's output is searched.
const MAX_SEARCHED: usize = 64 << 10;
/// How much of a line is looked at.
const MAX_LINE: usize = 4 << 10;
/// These complain in the same words of any fault before them.
const CHECKERS: [&str; 2] = ["FileCheck", "count"];
const MAX_TITLE: usize = 200;
/// Of the text that a title quotes.
const MAX_QUOTED: usize = 72;

/// Two causes are equal if they differ only in the names and numbers that differ from test to test.
#[derive(Debug, Clone)]
pub struct Cause {
    key: String,
    /// One line, such as "`shl nsw` became `shl`", with the names and numbers of this one failure.
    pub title: String,
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Cause {}

impl std::hash::Hash for Cause {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl Cause {
    fn new(key: impl Into<String>, title: impl AsRef<str>) -> Self {
        Self { key: key.into(), title: shortened(title.as_ref(), MAX_TITLE) }
    }

    /// None if nothing tells this failure from others, as when a command fails in silence.
    pub fn of(result: &TestResult) -> Option<Self> {
        let transcript = result.output.transcript();
        if transcript.is_some_and(|it| it.timeout.is_some() || it.status == 0) {
            return None;
        }
        let culprit = transcript.and_then(|transcript| transcript.culprit());
        if let Some(check) = culprit.and_then(|culprit| culprit.failed_check.as_deref()) {
            return Some(Self::of_check(check));
        }
        let mut output = culprit.map_or_else(String::new, |it| searched(it.messages().lines()));
        // Its messages may have gone to a FileCheck that has quoted them.
        if output.is_empty() {
            output = searched(result.output.printed_lines());
        } else if output.lines().next().and_then(filecheck_error_location).is_some() {
            // A crash that FileCheck quotes is one that the test expects.
            return message::of_error(&output);
        }
        let (program, status) = culprit.map_or(("", 0), |it| (it.program(), it.own_status()));
        if status == 0 && culprit.is_some() {
            // It has succeeded under `not`, whatever it printed.
            return None;
        }
        if program == "diff" && status == 1 {
            return message::of_diff(&output);
        }
        let complaint = || {
            let culprit = culprit.filter(|_| !CHECKERS.contains(&program))?;
            let stderr = culprit.printed.iter().find(|printed| printed.stream == Stream::Stderr)?;
            message::of_complaint(&searched(stderr.text.lines().take(2)))
        };
        let crash = message::of_crash(&output, program, status);
        crash.or_else(|| message::of_error(&output)).or_else(complaint)
    }

    /// Of a line that read `old` and now reads `new`. Either may be a pattern of FileCheck's.
    pub fn of_edit(old: &str, new: &str) -> Self {
        Edit::new(start_of(old), start_of(new)).cause()
    }

    /// Of a pattern in which `[[TMP3]]` has become `[[TMP4]]`, and nothing else has changed.
    pub fn of_renumbering() -> Self {
        Self::new("renumbered", "variables have other numbers")
    }

    /// Of a line that was not there before.
    pub fn of_new_line(line: &str) -> Self {
        let key = format!("new line {}", shape(&tokens(start_of(line))));
        Self::new(key, format!("a new line like {}", code(line)))
    }

    /// Of a line that is no longer there.
    pub fn of_lost_line(line: &str) -> Self {
        let key = format!("lost line {}", shape(&tokens(start_of(line))));
        Self::new(key, format!("no line like {}", code(line)))
    }

    fn of_check(check: &FailedCheck) -> Self {
        let find = |role: LineRole| check.lines.iter().find(|line| line.role == role);
        let unwanted = check.lines.iter().find_map(|line| match &line.role {
            LineRole::Unwanted(blamed) => Some((line, line.text.get(blamed.clone())?)),
            _ => None,
        });
        match (unwanted, find(LineRole::Expected), find(LineRole::Actual)) {
            (Some((line, "")), None, _) => Self::of_new_line(&line.text),
            (Some((_, blamed)), None, _) => {
                let key = format!("forbidden {}", shape(&tokens(start_of(blamed))));
                Self::new(key, format!("the forbidden {} is there", code(blamed)))
            }
            (_, Some(expected), Some(actual)) => {
                let edit = Edit::new(start_of(&expected.text), start_of(actual.parts()[1]));
                // The line in its place is any that happens to come next.
                if edit.replaces_the_line() {
                    Self::of_lost_line(&expected.text)
                } else {
                    edit.cause()
                }
            }
            (_, Some(expected), None) => {
                let lost = Self::of_lost_line(&expected.text);
                Self { key: format!("{} {}", check.problem, lost.key), ..lost }
            }
            _ => {
                let key =
                    format!("{} {}", check.problem, shape(&tokens(start_of(&check.directive))));
                Self::new(key, format!("{} is {}", code(&check.directive), check.problem))
            }
        }
    }
}

/// Puts the items with one cause together, the largest group first and otherwise in their order.
/// An item with no cause stays alone.
pub fn group<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    cause_of: impl Fn(&T) -> Option<K>,
) -> Vec<Vec<T>> {
    let mut groups = IndexMap::<_, Vec<T>>::new();
    for (at, item) in items.into_iter().enumerate() {
        groups.entry(cause_of(&item).ok_or(at)).or_default().push(item);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|members| Reverse(members.len()));
    groups
}

/// What a group is called: the first title, and a warning if the others have other particulars.
pub fn group_title<'a>(mut causes: impl Iterator<Item = &'a Cause>) -> String {
    let Some(first) = causes.next() else { return String::new() };
    let is_exact = causes.all(|cause| cause.title == first.title);
    format!("{}{}", first.title, if is_exact { "" } else { " (or the like)" })
}

/// The first of the lines, without colour.
fn searched<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut searched = String::new();
    for line in lines {
        searched.extend([start_of(line), "\n"]);
        if searched.len() > MAX_SEARCHED {
            break;
        }
    }
    if searched.contains('\x1b') { text::strip_ansi(&searched) } else { searched }
}

fn start_of(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_LINE)]
}

/// For a title.
fn code(text: &str) -> String {
    format!("`{}`", shortened(text.trim(), MAX_QUOTED))
}

fn shortened(text: &str, limit: usize) -> String {
    let start = &text[..text.floor_char_boundary(limit)];
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}

#[cfg(test)]
mod tests;
