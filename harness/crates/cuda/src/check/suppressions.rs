//! The file of findings that a project knows of, and of tests that cannot be checked.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, io};

use serde::Deserialize;
use system::text;

use crate::finding::{Finding, FindingKind, ProcessFindings};

const VERSION: u32 = 1;
/// In a `stack`, it stands for any number of frames.
const ANY_FRAMES: &str = "...";
/// How many frames a printed entry has.
const PRINTED_FRAMES: usize = 4;

/// The entries of one file, and which of them have matched. The default has none.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppressions {
    #[serde(skip)]
    path: PathBuf,
    #[serde(rename = "version")]
    _version: Version,
    suppress: Option<Vec<Suppression>>,
    unchecked: Option<Vec<UncheckedTest>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "u32")]
struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let refusal = || format!("this rlit reads version {VERSION}, not {version}");
        (version == VERSION).then_some(Self).ok_or_else(refusal)
    }
}

/// A finding is suppressed if it agrees with every field that is given.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Suppression {
    kind: FindingKind,
    api: Option<String>,
    bytes: Option<u64>,
    stack: Option<Vec<String>>,
    test: Option<String>,
    reason: Option<String>,
    #[serde(skip)]
    has_matched: AtomicBool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct UncheckedTest {
    test: String,
    #[serde(rename = "reason")]
    _reason: Option<String>,
    #[serde(skip)]
    has_matched: AtomicBool,
}

/// Why a suppressions file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SuppressionsError {
    #[error("{}: {}", .0.display(), text::cause(.1))]
    Read(PathBuf, io::Error),
    #[error("{}:{}: {}", .0.display(), .1.location().map_or(1, |at| at.line()), .1)]
    Malformed(PathBuf, serde_yaml::Error),
    #[error("{}: entry {} of `suppress` would hide every {}; give it an api, a stack or a test", .0.display(), .1, .2)]
    TooWide(PathBuf, usize, FindingKind),
}

impl Suppressions {
    pub fn read(path: &Path) -> Result<Self, SuppressionsError> {
        let own = || path.to_owned();
        let bytes = fs::read(path).map_err(|error| SuppressionsError::Read(own(), error))?;
        let read: Self = serde_yaml::from_str(&text::decode_file(&bytes))
            .map_err(|error| SuppressionsError::Malformed(own(), error))?;
        for (index, entry) in read.suppress.iter().flatten().enumerate() {
            if entry.api.is_none() && entry.test.is_none() && entry.first_frame().is_none() {
                return Err(SuppressionsError::TooWide(own(), index + 1, entry.kind));
            }
        }
        Ok(Self { path: own(), ..read })
    }

    /// Marks the findings that an entry matches. `test` is the name of the test that made them.
    pub(super) fn apply(&self, processes: &mut [ProcessFindings], test: Option<&str>) {
        for finding in processes.iter_mut().flat_map(|process| &mut process.findings) {
            let frames = finding.stack.labels();
            for entry in self.suppress.iter().flatten() {
                if entry.matches(finding, &frames, test) {
                    entry.has_matched.store(true, Relaxed);
                    finding.is_suppressed = true;
                }
            }
        }
    }

    /// Whether a test that could not be checked is known for that.
    pub(super) fn excuses(&self, test: &str) -> bool {
        let own = self.unchecked.iter().flatten().filter(|entry| is_match(&entry.test, test));
        own.inspect(|entry| entry.has_matched.store(true, Relaxed)).count() > 0
    }

    /// A line for each entry that has matched nothing so far.
    pub fn unused(&self) -> Vec<String> {
        let suppress = self.suppress.iter().flatten().enumerate();
        let suppress = suppress.map(|(at, it)| ("suppress", at, &it.has_matched, it.summary()));
        let unchecked = self.unchecked.iter().flatten().enumerate();
        let unchecked =
            unchecked.map(|(at, it)| ("unchecked", at, &it.has_matched, it.test.clone()));
        let unused =
            suppress.chain(unchecked).filter(|(_, _, has_matched, _)| !has_matched.load(Relaxed));
        let line = |(list, at, _, summary)| {
            format!(
                "{}: entry {} of `{list}` matched nothing: {summary}",
                self.path.display(),
                at + 1
            )
        };
        unused.map(line).collect()
    }

    /// The entry of `suppress` for this finding. One without a stack is kept to its `test`.
    pub(super) fn entry_for(finding: &Finding, test: Option<&str>) -> String {
        // A JSON string is a YAML string too.
        let quoted = |text: &str| serde_json::Value::from(text);
        let (mut entry, frames) = (format!("  - kind: {}\n", finding.kind), finding.stack.labels());
        finding.api.iter().for_each(|api| _ = writeln!(entry, "    api: {}", quoted(api)));
        finding.bytes.iter().for_each(|bytes| _ = writeln!(entry, "    bytes: {bytes}"));
        if !frames.is_empty() {
            entry += "    stack:\n";
        }
        for frame in frames.iter().take(PRINTED_FRAMES) {
            _ = writeln!(entry, "      - {}", quoted(frame));
        }
        if let Some(test) = test.filter(|_| finding.stack.site().is_none()) {
            _ = writeln!(entry, "    test: {}", quoted(test));
        }
        entry
    }
}

impl Suppression {
    fn matches(&self, finding: &Finding, frames: &[String], test: Option<&str>) -> bool {
        let agrees = |pattern: &Option<String>, text: Option<&str>| {
            pattern.as_ref().is_none_or(|pattern| text.is_some_and(|text| is_match(pattern, text)))
        };
        self.kind == finding.kind
            && self.bytes.is_none_or(|bytes| finding.bytes == Some(bytes))
            && agrees(&self.api, finding.api.as_deref())
            && agrees(&self.test, test)
            && starts_stack(self.stack.as_deref().unwrap_or_default(), frames)
    }

    fn first_frame(&self) -> Option<&String> {
        self.stack.iter().flatten().find(|frame| *frame != ANY_FRAMES)
    }

    fn summary(&self) -> String {
        let parts =
            [self.api.as_ref(), self.first_frame(), self.test.as_ref(), self.reason.as_ref()];
        parts
            .into_iter()
            .flatten()
            .fold(self.kind.to_string(), |all, part| format!("{all}, {part}"))
    }
}

/// Whether `patterns` match the innermost `frames`, one each.
fn starts_stack(patterns: &[String], mut frames: &[String]) -> bool {
    for (index, run) in patterns.split(|pattern| pattern == ANY_FRAMES).enumerate() {
        let fits = |&start: &usize| run.iter().zip(&frames[start..]).all(|(a, b)| is_match(a, b));
        let starts = 0..(frames.len() + 1).saturating_sub(run.len());
        let Some(start) = starts.take(if index == 0 { 1 } else { usize::MAX }).find(fits) else {
            return false;
        };
        frames = &frames[start + run.len()..];
    }
    true
}

/// Whether `pattern` is all of `text`. Its one special character is `*`, since C++ names have the others.
fn is_match(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some())
        && rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_is_special() {
        assert!(
            ["f(int) (a.cu)", "*", "f*", "*(a.cu)", "f*(*)*)"]
                .iter()
                .all(|it| is_match(it, "f(int) (a.cu)"))
        );
        assert!(
            !["f", "", "?(int) (a.cu)", "*a.cu", "f*cu)*)"]
                .iter()
                .any(|it| is_match(it, "f(int) (a.cu)"))
        );
    }

    #[test]
    fn a_stack_matches_from_its_innermost_frame() {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let matches = |patterns: &&str| starts_stack(&words(patterns), &words("a b c b d"));
        assert!(
            ["", "a", "a * c", "... b d", "a ... b ... b", "a b c b d ..."].iter().all(matches)
        );
        assert!(!["b", "a c", "... d b", "... c ... c", "a b c b d *"].iter().any(matches));
    }
}
