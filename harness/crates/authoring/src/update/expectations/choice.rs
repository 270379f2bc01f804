//! Decides what becomes of each expectation that was not met, and of each new diagnostic.
//!
//! An expectation is reworded, moved or added. It is not deleted, unless it is a note: that a
//! diagnostic is no longer given is what such a test is there to catch.

use std::collections::BTreeMap;

use super::lines::LineEdits;
use crate::expectations::source::{AnnotatedFile, Expectation};
use crate::expectations::{Checker, Difference, Side, SourceLine};

/// How much of an expectation's words a diagnostic needs, to be taken for the same one reworded.
const SAME_PERCENT: usize = 50;
/// How many lines a diagnostic can move and still be of the same statement.
const MAX_MOVE: usize = 5;

/// Why the expectations were left alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ExpectationRefusal {
    #[error("this diagnostic is no longer given, nor is one like it")]
    Gone,
    #[error("a regex or a range of counts would have to change")]
    Pattern,
    #[error("a diagnostic is about the command line, or another file")]
    Elsewhere,
    #[error("the expectation is not where the checker says")]
    NotFound,
    #[error("the test is written to have no diagnostics")]
    MeantToBeSilent,
    #[error("an assertion of the test's own has failed")]
    Assertion,
    #[error("the new diagnostic cannot be written as an expectation here")]
    Unwritable,
    #[error("lines would move, and a check has @LINE")]
    MovesLineNumbers,
}

/// With the line that is to blame.
pub type Refused = (Option<usize>, ExpectationRefusal);

/// One run of a checker on the test's file.
pub struct CheckerRun<'a> {
    pub checker: Checker,
    pub differences: &'a [Difference],
    /// Those that the run reads. New expectations get the first.
    pub prefixes: &'a [String],
    /// A place's line in the test's file, if it is in that or in a part cut from it.
    pub own_line: &'a dyn Fn(&SourceLine) -> Option<usize>,
}

/// An expectation that was not met, once for each match that it lacks.
struct Unmet<'a> {
    expectation: &'a Expectation,
    missing: Vec<&'a Difference>,
}

impl CheckerRun<'_> {
    /// The file, edited so that the run passes.
    pub fn update(&self, contents: &[u8]) -> Result<Vec<u8>, Refused> {
        let file = AnnotatedFile::parse(contents, self.checker);
        let mut edits = LineEdits::new(&file, self.checker);
        let mut new: Vec<_> = self.differences.iter().filter(|it| !it.is_missing()).collect();
        if self.checker == Checker::Mlir {
            // One expectation serves for any number.
            new.dedup();
        }
        let unmet = self.unmet(&file)?;
        let successors = take_successors(&unmet, &mut new);
        let mut added = Vec::new();
        for (Unmet { expectation, missing }, successors) in unmet.iter().zip(successors) {
            let refuse = |why| (Some(expectation.line), why);
            let count = file.part(expectation, &expectation.count).trim();
            let least = count.split(['+', '-']).next().and_then(|least| least.parse().ok());
            let left = least.unwrap_or(1_usize).saturating_sub(missing.len());
            let is_alike = successors.iter().all(|it| *it == successors[0]);
            if expectation.is_regex {
                return Err(refuse(ExpectationRefusal::Pattern));
            } else if left == 0 && successors.len() == missing.len() && is_alike {
                edits.reword(expectation, successors[0]).map_err(refuse)?;
                continue;
            } else if count.contains(['+', '-']) {
                return Err(refuse(ExpectationRefusal::Pattern));
            }
            let is_still_given = left > 0
                || !successors.is_empty()
                || new.iter().any(|new| has_moved(missing[0], new));
            if !is_still_given && !is_note(missing[0]) {
                return Err(refuse(ExpectationRefusal::Gone));
            }
            edits.set_count(expectation, left);
            added.extend(successors);
        }
        added.extend(new);
        self.add(&file, added, &mut edits)?;
        edits.apply().map_err(|why| (None, why))
    }

    fn reads(&self, file: &AnnotatedFile, expectation: &Expectation) -> bool {
        let prefix = file.part(expectation, &expectation.prefix);
        self.checker == Checker::TestErrors || self.prefixes.iter().any(|it| it == prefix)
    }

    fn unmet<'a>(&'a self, file: &'a AnnotatedFile) -> Result<Vec<Unmet<'a>>, Refused> {
        let mut unmet = BTreeMap::<_, Unmet<'_>>::new();
        for missing in self.differences {
            let Side::Missing(comment) = &missing.side else { continue };
            let line = comment.as_ref().or(missing.place.as_ref()).and_then(self.own_line);
            let line = line.ok_or((None, ExpectationRefusal::Elsewhere))?;
            let mut nearby: Vec<_> = match self.checker {
                Checker::TestErrors => file.above(line).collect(),
                _ => file.in_comment_at(line).collect(),
            };
            nearby.retain(|it| {
                self.reads(file, it)
                    && file.part(it, &it.level) == missing.level
                    && file.text_of(it) == missing.text
            });
            // One comment may have the same text for several lines, or several times for one.
            let target = missing.place.as_ref().and_then(self.own_line);
            let key = |it: &Expectation| (it.line, it.span.start);
            let expectation = nearby.into_iter().min_by_key(|it| {
                let is_for_another = Some(file.numbered_target(it).unwrap_or(line)) != target;
                (is_for_another, unmet.contains_key(&key(it)))
            });
            let expectation = expectation.ok_or((Some(line), ExpectationRefusal::NotFound))?;
            let entry = unmet.entry(key(expectation));
            entry.or_insert(Unmet { expectation, missing: Vec::new() }).missing.push(missing);
        }
        Ok(unmet.into_values().collect())
    }

    fn add(
        &self,
        file: &AnnotatedFile,
        added: Vec<&Difference>,
        edits: &mut LineEdits<'_>,
    ) -> Result<(), Refused> {
        let is_silent = !file.expectations.iter().any(|it| self.reads(file, it))
            || self.prefixes.iter().any(|prefix| {
                let mark = format!("{prefix}-no-diagnostics");
                file.lines.iter().any(|line| line.contains(&mark))
            });
        let prefix = self.prefixes.first().map_or("", String::as_str);
        for same in added.chunk_by(|a, b| a == b) {
            let line = same[0].place.as_ref().and_then(self.own_line);
            let line = line.ok_or((None, ExpectationRefusal::Elsewhere))?;
            if is_silent {
                return Err((Some(line), ExpectationRefusal::MeantToBeSilent));
            } else if file.lines.get(line - 1).is_some_and(|code| is_assertion(code, same[0])) {
                return Err((Some(line), ExpectationRefusal::Assertion));
            }
            edits.add(line, prefix, same[0], same.len()).map_err(|why| (Some(line), why))?;
        }
        Ok(())
    }
}

/// For each unmet expectation, the diagnostics at its place that have taken over from it. The most
/// alike are paired first.
fn take_successors<'a>(
    unmet: &[Unmet<'_>],
    new: &mut Vec<&'a Difference>,
) -> Vec<Vec<&'a Difference>> {
    let mut by_place = BTreeMap::<_, Vec<usize>>::new();
    for (index, new) in new.iter().enumerate().filter(|(_, new)| new.place.is_some()) {
        by_place.entry(&new.place).or_default().push(index);
    }
    let mut pairs = Vec::new();
    for (old_index, Unmet { missing, .. }) in unmet.iter().enumerate() {
        let old = missing[0];
        for &new_index in by_place.get(&old.place).into_iter().flatten() {
            let (new, likeness) = (new[new_index], old.likeness(new[new_index]));
            if is_note(old) == is_note(new) && (is_note(old) || likeness >= SAME_PERCENT) {
                pairs.push((100 - likeness, old.level != new.level, old_index, new_index));
            }
        }
    }
    pairs.sort_unstable();
    let mut successors = vec![Vec::new(); unmet.len()];
    let mut untaken: Vec<_> = new.drain(..).map(Some).collect();
    for (_, _, old_index, new_index) in pairs {
        if successors[old_index].len() < unmet[old_index].missing.len() {
            successors[old_index].extend(untaken[new_index].take());
        }
    }
    new.extend(untaken.into_iter().flatten());
    successors
}

fn has_moved(old: &Difference, new: &Difference) -> bool {
    let is_near =
        old.place.as_ref().zip(new.place.as_ref()).is_some_and(|(old, new)| {
            old.file == new.file && old.line.abs_diff(new.line) <= MAX_MOVE
        });
    is_near && old.level == new.level && new.text.contains(&old.text)
}

/// The ways in which a test asks to be rejected if something is wrong.
fn is_assertion(code: &str, diagnostic: &Difference) -> bool {
    let directive = code.trim_start().strip_prefix('#').map(str::trim_start);
    let says = |words: &str| diagnostic.text.contains(words);
    diagnostic.level.eq_ignore_ascii_case("error")
        && (directive.is_some_and(|directive| directive.starts_with("error"))
            || ["static assertion", "static_assert", "negative"].into_iter().any(says)
            || code.to_ascii_lowercase().contains("assert"))
}

/// It only explains another diagnostic.
fn is_note(diagnostic: &Difference) -> bool {
    matches!(diagnostic.level.as_str(), "note" | "BECAUSE")
}
