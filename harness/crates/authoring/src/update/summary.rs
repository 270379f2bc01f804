//! Sorts the edits of a run by cause, so that a reviewer reads each kind once.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use results::FileEdit;
use results::cause::{self, Cause};
use similar::{Algorithm, DiffOp, DiffTag};

use crate::expectations::source::AnnotatedFile;
use crate::expectations::{Checker, without_quoted_text};

/// After this long, the rest of a diff is coarser than it could be.
const DIFF_TIME: Duration = Duration::from_secs(2);
/// How many new lines may stand before the one that an old line has become.
const MAX_SKIPPED: usize = 8;
/// Of two lines that are taken for one, edited.
const LEAST_LIKENESS: f64 = 0.5;

/// A comment's mark and a directive, such as `; X86-NEXT:` or `!ERROR:`.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[^A-Za-z0-9]*[A-Z][A-Za-z0-9_-]*(\{LITERAL\})?:").expect("the pattern is fixed")
});

static NUMBERED_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<name>\[\[[A-Za-z_]+)[0-9]+").expect("the pattern is fixed"));

/// The lines of a file before and after an edit, and how they differ.
pub struct LineDiff {
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub changes: Vec<DiffOp>,
}

impl LineDiff {
    pub fn of(FileEdit { before, after, .. }: &FileEdit) -> Self {
        let [old, new]: [Vec<_>; 2] = [before, after]
            .map(|text| String::from_utf8_lossy(text).lines().map(str::to_owned).collect());
        let deadline = Some(Instant::now() + DIFF_TIME);
        let changes = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        Self { old, new, changes }
    }
}

/// One check or expectation that is changed, added or removed.
pub struct LineEdit<'a> {
    pub file: &'a Path,
    /// In the edited file.
    pub line: usize,
    pub old: Option<String>,
    pub new: Option<String>,
    pub cause: Cause,
}

/// The edits with one cause, in the order of the files.
pub struct EditGroup<'a> {
    pub edits: Vec<LineEdit<'a>>,
    pub files: Vec<&'a Path>,
}

/// The group that is in most files comes first.
pub fn by_cause<'a>(edits: impl Iterator<Item = &'a FileEdit>) -> Vec<EditGroup<'a>> {
    let groups = cause::group(edits.flat_map(line_edits), |edit| Some(edit.cause.clone()));
    let with_files = |edits: Vec<LineEdit<'a>>| {
        let mut files: Vec<_> = edits.iter().map(|edit| edit.file).collect();
        files.dedup();
        EditGroup { edits, files }
    };
    let mut groups: Vec<_> = groups.into_iter().map(with_files).collect();
    groups.sort_by_key(|group| Reverse(group.files.len()));
    groups
}

/// A pattern, an expectation or other text, with the index of its line.
type Statement = (usize, String);

fn line_edits(edit: &FileEdit) -> Vec<LineEdit<'_>> {
    let (diff, mut edits) = (LineDiff::of(edit), Vec::new());
    let changes = diff.changes.iter().map(DiffOp::as_tag_tuple);
    for (_, removed, added) in changes.filter(|(tag, ..)| *tag != DiffTag::Equal) {
        let pairs_by = |read: fn(&str) -> Vec<String>| {
            let [old, new] = [(&diff.old, &removed), (&diff.new, &added)].map(|(lines, range)| {
                let of_line = |at: usize| read(&lines[at]).into_iter().map(move |text| (at, text));
                range.clone().flat_map(of_line).collect::<Vec<_>>()
            });
            pairs(old, new)
        };
        let mut pairs = pairs_by(statements);
        // Then it is a prefix or a place that has changed.
        if pairs.is_empty() {
            pairs = pairs_by(|line| vec![line.trim().to_owned()]);
        }
        edits.extend(pairs.into_iter().map(|(old, new)| LineEdit {
            file: &edit.file,
            line: new.as_ref().map_or(added.start, |(at, _)| *at) + 1,
            cause: cause_of(old.as_ref(), new.as_ref()),
            old: old.map(|(at, _)| diff.old[at].trim().to_owned()),
            new: new.map(|(at, _)| diff.new[at].trim().to_owned()),
        }));
    }
    edits
}

/// What a line says, without the comment's mark and the prefix, which differ from test to test.
fn statements(line: &str) -> Vec<String> {
    let file = AnnotatedFile::parse(line.as_bytes(), Checker::Clang);
    let Some(first) = file.expectations.first() else {
        let start = DIRECTIVE.find(line).map_or(0, |directive| directive.end());
        return vec![line[start..].split_whitespace().collect::<Vec<_>>().join(" ")];
    };
    let code = file.part(first, &(0..first.span.start)).trim_end_matches([' ', '\t', '/', '*']);
    let expected = file.expectations.iter();
    let expected = expected.map(|it| format!("{}: {}", file.part(it, &it.level), file.text_of(it)));
    let code = Some(code.split_whitespace().collect::<Vec<_>>().join(" "));
    code.filter(|code| !code.is_empty()).into_iter().chain(expected).collect()
}

/// Each old statement with the new one that it has become, but for those that have stayed the same.
fn pairs(old: Vec<Statement>, new: Vec<Statement>) -> Vec<(Option<Statement>, Option<Statement>)> {
    let (mut pairs, mut next) = (Vec::new(), 0);
    let is_one_for_one = old.len() == new.len();
    for statement in old {
        let likeness = |at: &usize| strsim::sorensen_dice(&statement.1, &new[*at].1);
        let nearby = next..new.len().min(next + MAX_SKIPPED + 1);
        let best = nearby.rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let best = best.filter(|at| likeness(at) >= LEAST_LIKENESS);
        let Some(at) = is_one_for_one.then_some(next).or(best) else {
            pairs.push((Some(statement), None));
            continue;
        };
        pairs.extend(new[next..at].iter().map(|skipped| (None, Some(skipped.clone()))));
        pairs.extend((statement.1 != new[at].1).then(|| (Some(statement), Some(new[at].clone()))));
        next = at + 1;
    }
    pairs.extend(new[next..].iter().map(|added| (None, Some(added.clone()))));
    pairs
}

/// A diagnostic quotes the names of its own test, so those count only where nothing else differs. And any
/// change renumbers a generated test's later variables.
fn cause_of(old: Option<&Statement>, new: Option<&Statement>) -> Cause {
    let [old, new] =
        [old, new].map(|it| it.map(|(_, text)| NUMBERED_VARIABLE.replace_all(text, "$name")));
    match (old, new) {
        (Some(old), Some(new)) if old == new => Cause::of_renumbering(),
        (Some(old), Some(new)) => match [&old, &new].map(|text| without_quoted_text(text)) {
            [plain_old, plain_new] if plain_old != plain_new => {
                Cause::of_edit(&plain_old, &plain_new)
            }
            _ => Cause::of_edit(&old, &new),
        },
        (Some(old), None) => Cause::of_lost_line(&without_quoted_text(&old)),
        (None, new) => Cause::of_new_line(&without_quoted_text(&new.unwrap_or_default())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(before: &str, after: &str) -> Vec<(usize, String)> {
        let edit = FileEdit { file: "a".into(), before: before.into(), after: after.into() };
        let groups = by_cause([&edit].into_iter());
        groups.iter().map(|group| (group.edits.len(), group.edits[0].cause.title.clone())).collect()
    }

    #[test]
    fn renumbered_variables_are_one_kind_and_split_no_other() {
        let before = "; A: [[T1:%.*]] = or [[X]]\n; A: ret [[T1]]\n; B: use [[T7]], [[T8]]\n; B: or [[T1]]\n";
        let after = "; A: [[T2:%.*]] = or disjoint [[X]]\n; A: ret [[T2]]\n; B: use [[T8]], [[T9]]\n; B: or disjoint [[T2]]\n";
        let expected = ["`or` became `or disjoint`", "variables have other numbers"];
        assert_eq!(titles(before, after), expected.map(|title| (2, title.to_owned())));
    }

    #[test]
    fn an_expectation_counts_apart_from_its_code_and_the_names_that_it_quotes() {
        let before = "int a;\nlong b; // expected-error {{unknown name 'b'}}\n";
        let after = "int a; // expected-warning {{unused 'a'}}\n\
            long b; // expected-error {{undeclared name 'b'}} expected-warning {{unused 'b'}}\n";
        let expected =
            [(2, "a new line like `warning: unused '…'`"), (1, "`unknown` became `undeclared`")];
        assert_eq!(titles(before, after), expected.map(|(count, title)| (count, title.to_owned())));
    }
}
