//! What a change edits, and how that bears on the commits of main before its base.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use crate::base::{Base, Tested};
use crate::commits::{Commits, LoggedCommit};
use crate::edits::Edits;
use crate::history::{Flip, MAX_ANCESTORS};

/// More names than this do not fit on a command line. Such a commit counts as undone.
const MAX_COMPARED_FILES: usize = 100;

/// All that lies between the base and what was tested.
pub struct Change<'a> {
    git: &'a dyn Commits,
    /// The base, its first parent, and so on.
    pub line: Vec<String>,
    /// As in [`Base`].
    unsure: usize,
    /// None if neither git nor the user tells.
    pub files: Option<Vec<String>>,
    /// `files`, and those of the commits that may be the change's too.
    possible_files: HashSet<String>,
    /// What to compare to get the lines of `possible_files`.
    span: Option<Span>,
    /// The base and its first parents, each with whether the change undoes it.
    log: Vec<(LoggedCommit, OnceCell<bool>)>,
    /// How many commits git has been asked for.
    depth: usize,
}

/// Two states whose difference is the change.
struct Span {
    from: String,
    /// None for the working tree.
    to: Option<String>,
}

/// The unrecorded commits between the nearest recorded one and the base.
pub struct Gap<'a> {
    /// Why no failure before the gap says anything about the base.
    pub doubt: Option<String>,
    pub edits: Edits<'a>,
    files: HashSet<&'a str>,
}

/// Whether evidence from an earlier commit still holds for the change.
#[derive(Debug, PartialEq, Eq)]
pub enum Since<'a> {
    NothingUndone,
    /// This commit may have mended what the evidence shows.
    Undone(&'a str),
    Unknown,
}

impl<'a> Change<'a> {
    /// `given_files` take the place of those that git would name.
    pub fn new(
        git: &'a dyn Commits,
        base: &Base,
        tested: Option<&Tested>,
        given_files: Option<&[String]>,
    ) -> Self {
        let line = git.first_parents(&base.commit, MAX_ANCESTORS);
        let (mut span, files) =
            tested.and_then(|tested| compare(git, &base.commit, tested)).unzip();
        let mut files = given_files.map(<[String]>::to_vec).or(files);
        if let Some((files, tested)) = files.as_mut().zip(tested) {
            files.extend_from_slice(&tested.edits);
        }
        if let Some(Span { from, .. }) = span.as_mut().filter(|_| base.unsure > 0) {
            from.clone_from(&line[base.unsure]);
        }
        let possible_files = files.iter().flatten().cloned().collect();
        let (unsure, log) = (base.unsure, Vec::new());
        let mut change = Self { git, line, unsure, files, possible_files, span, log, depth: 0 };
        change.look_back(unsure);
        change
            .possible_files
            .extend(change.log.iter().flat_map(|(commit, _)| commit.files.clone()));
        change
    }

    /// Learns what the last `depth` commits up to the base edit. The other methods see no further.
    pub fn look_back(&mut self, depth: usize) {
        if depth > self.depth {
            let log = self.git.log(&self.line[0], depth).into_iter().skip(self.log.len());
            self.log.extend(log.map(|commit| (commit, OnceCell::new())));
            self.depth = depth;
        }
    }

    /// With the files that may be the change's, if any are known.
    pub fn edits(&self) -> Option<Edits<'_>> {
        self.files.as_ref().map(|_| Edits::new(self.possible_files.iter().map(String::as_str)))
    }

    /// Of the commits from `near` up to but not including `far`, which are distances from the base.
    fn files_between(&self, near: usize, far: usize) -> Option<impl Iterator<Item = &str>> {
        Some(
            self.log
                .get(near..far)?
                .iter()
                .flat_map(|(commit, _)| &commit.files)
                .map(String::as_str),
        )
    }

    /// For a nearest recorded commit at `distance`.
    pub fn gap(&self, distance: usize) -> Gap<'_> {
        let files: HashSet<&str> = self.files_between(0, distance).into_iter().flatten().collect();
        let (mut seen, unsure) = (HashSet::new(), self.files_between(0, self.unsure));
        let doubt = match &self.files {
            _ if distance == 0 => None,
            Some(own) if self.log.len() >= distance => {
                if let Some(file) = own.iter().find(|file| files.contains(file.as_str())) {
                    Some(format!(
                        "an unrecorded commit since then edits {file}, as this change does"
                    ))
                } else {
                    unsure.into_iter().flatten().find(|file| !seen.insert(*file)).map(|file| {
                        format!("two commits since then edit {file}, and only --base can tell which are main's")
                    })
                }
            }
            _ => Some("this clone does not show what the commits since then edit".to_owned()),
        };
        Gap { doubt, edits: Edits::new(files.iter().copied()), files }
    }

    /// A file of `gap` that a commit at one of these distances edits too, as far as the clone shows.
    pub fn shared_file(&self, gap: &Gap<'_>, commits: Range<usize>) -> Option<&str> {
        let mut files = self.files_between(commits.start, commits.end.min(self.log.len()))?;
        files.find(|file| gap.files.contains(file))
    }

    /// Whether the commits that ended a failure edit a file that those that began it did.
    pub fn is_revert(&self, flip: Flip) -> Option<bool> {
        let landed: HashSet<&str> = self.files_between(flip.failed, flip.passed_before)?.collect();
        Some(self.files_between(flip.passed_after, flip.failed)?.any(|file| landed.contains(file)))
    }

    /// About the commits after the one at `distance`.
    pub fn since(&self, distance: usize) -> Since<'_> {
        let mut later = self.log.iter().take(distance);
        match later.find(|(commit, is_undone)| *is_undone.get_or_init(|| self.undoes(commit))) {
            Some((commit, _)) => Since::Undone(&commit.id),
            None if distance > self.log.len() || (distance > 0 && self.files.is_none()) => {
                Since::Unknown
            }
            None => Since::NothingUndone,
        }
    }

    /// By its lines if git can show them, or else by its files.
    fn undoes(&self, commit: &LoggedCommit) -> bool {
        let shared = commit.files.iter().filter(|file| self.possible_files.contains(*file));
        let shared: Vec<&str> = shared.map(String::as_str).collect();
        let by_lines = || {
            let Span { from, to } =
                self.span.as_ref().filter(|_| shared.len() <= MAX_COMPARED_FILES)?;
            let own = self.git.patch(from, to.as_deref(), &shared)?;
            Some(own.undoes(&self.git.patch(&commit.parent, Some(&commit.id), &shared)?))
        };
        !shared.is_empty() && by_lines().unwrap_or(true)
    }
}

/// The change's span, and the files that differ across it.
fn compare(git: &dyn Commits, base: &str, tested: &Tested) -> Option<(Span, Vec<String>)> {
    let between = |from: &str, to: Option<&str>| {
        let span = Span { from: from.to_owned(), to: to.map(str::to_owned) };
        Some((span, git.changed_files(from, to)?))
    };
    let is_in_working_tree =
        !tested.edits.is_empty() && git.resolve("HEAD").as_ref() == Some(&tested.commit);
    between(base, (!is_in_working_tree).then_some(&tested.commit)).or_else(|| {
        // A job that only comments has the branch, but not the merge that was made to test it.
        let [first, branch] = &tested.parents[..] else { return None };
        between(&git.merge_base(base, branch).filter(|_| first == base)?, Some(branch))
    })
}
