//! A repository in memory, which answers as git does.

use crate::commits::{Commits, LoggedCommit, Patch};

/// The first files are the tests, of which the first [`TESTS`] ever fail. The rest are sources.
pub const TEST_FILES: usize = 300;
pub const TESTS: usize = 24;
pub const FILES: usize = 1300;
/// How many places in a file can be edited.
pub const PLACES: usize = 32;

/// One version of one place in a file. Version 0 is the first commit's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub file: usize,
    pub place: usize,
    pub version: u16,
}

/// The version at each place of each file.
#[derive(Clone)]
pub struct Tree(Vec<u16>);

pub struct Commit {
    pub id: String,
    pub parents: Vec<usize>,
    pub tree: Tree,
    /// The files in which it differs from its first parent.
    pub files: Vec<usize>,
}

/// Commits are known by their index, and a parent's is the lower.
pub struct Repository {
    pub commits: Vec<Commit>,
}

/// A clone of a [`Repository`].
pub struct Checkout<'a> {
    pub repository: &'a Repository,
    pub head: usize,
    /// Where `origin/main` is, if the clone has it.
    pub main: Option<usize>,
    pub depth: usize,
}

pub fn file_name(file: usize) -> String {
    if file < TEST_FILES { format!("test/{file}.ll") } else { format!("lib/{file}.cpp") }
}

impl Tree {
    pub fn line(&self, file: usize, place: usize) -> Line {
        Line { file, place, version: self.0[file * PLACES + place] }
    }

    pub fn has(&self, line: Line) -> bool {
        self.0[line.file * PLACES + line.place] == line.version
    }

    pub fn file(&self, file: usize) -> &[u16] {
        &self.0[file * PLACES..][..PLACES]
    }

    pub fn with(&self, lines: &[Line]) -> Self {
        let mut tree = self.clone();
        lines.iter().for_each(|line| tree.0[line.file * PLACES + line.place] = line.version);
        tree
    }
}

impl Repository {
    pub fn new() -> Self {
        let tree = Tree(vec![0; FILES * PLACES]);
        Self { commits: vec![Commit { id: id(0), parents: Vec::new(), tree, files: Vec::new() }] }
    }

    /// Adds a commit with the tree of `start` and then `lines`.
    pub fn commit(&mut self, parents: &[usize], start: usize, lines: &[Line]) -> usize {
        let (at, tree) = (self.commits.len(), self.commits[start].tree.with(lines));
        let mut files = self.changed(parents[0], start);
        files.extend(lines.iter().map(|line| line.file));
        let files = differing(files, &self.commits[parents[0]].tree, &tree);
        self.commits.push(Commit { id: id(at), parents: parents.to_vec(), tree, files });
        at
    }

    /// The files that differ between two commits.
    pub fn changed(&self, from: usize, to: usize) -> Vec<usize> {
        let (mut one, mut other, mut files) = (from, to, Vec::new());
        while one != other {
            let newer = if one > other { &mut one } else { &mut other };
            files.extend_from_slice(&self.commits[*newer].files);
            *newer = self.commits[*newer].parents[0];
        }
        differing(files, &self.commits[from].tree, &self.commits[to].tree)
    }

    /// `tips` and all that they contain, with the newest first.
    fn contained(&self, mut tips: Vec<usize>) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let newest = *tips.iter().max()?;
            tips.retain(|&tip| tip != newest);
            tips.extend_from_slice(&self.commits[newest].parents);
            Some(newest)
        })
    }

    fn line(&self, tip: usize) -> impl Iterator<Item = &Commit> {
        let parent = |commit: &&Commit| Some(&self.commits[*commit.parents.first()?]);
        std::iter::successors(Some(&self.commits[tip]), parent)
    }
}

fn differing(mut files: Vec<usize>, one: &Tree, other: &Tree) -> Vec<usize> {
    files.sort_unstable();
    files.dedup();
    files.retain(|&file| one.file(file) != other.file(file));
    files
}

/// Short, so that hashing it is quick in a debug build.
pub fn id(commit: usize) -> String {
    format!("{commit:04}")
}

fn index(id: &str) -> usize {
    id.parse().unwrap()
}

impl Commits for Checkout<'_> {
    fn resolve(&self, revision: &str) -> Option<String> {
        Some(if revision == "HEAD" { id(self.head) } else { revision.to_owned() })
    }

    fn parents(&self, commit: &str) -> Vec<String> {
        self.repository.commits[index(commit)].parents.iter().map(|&parent| id(parent)).collect()
    }

    fn first_parents(&self, commit: &str, limit: usize) -> Vec<String> {
        let line = self.repository.line(index(commit));
        line.take(limit.min(self.depth + 1)).map(|commit| commit.id.clone()).collect()
    }

    fn ancestors(&self, commits: &[&str], limit: usize) -> Vec<String> {
        let tips = commits.iter().map(|commit| index(commit)).collect();
        self.repository.contained(tips).take(limit).map(id).collect()
    }

    fn main_branches(&self) -> Vec<String> {
        self.main.into_iter().map(id).collect()
    }

    fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        let contained = |commit| self.repository.contained(vec![index(commit)]);
        let mut others = contained(other).peekable();
        let is_common = |&commit: &usize| {
            while others.next_if(|&other| other > commit).is_some() {}
            others.peek() == Some(&commit)
        };
        contained(one).find(is_common).map(id)
    }

    fn changed_files(&self, from: &str, to: Option<&str>) -> Option<Vec<String>> {
        let files = self.repository.changed(index(from), to.map_or(self.head, index));
        Some(files.into_iter().map(file_name).collect())
    }

    fn patch(&self, from: &str, to: Option<&str>, files: &[&str]) -> Option<Patch> {
        let tree = |commit: usize| &self.repository.commits[commit].tree;
        let (old, new) = (tree(index(from)), tree(to.map_or(self.head, index)));
        let mut diff = "@@\n".to_owned();
        for name in files {
            let file = index(name.split(['/', '.']).nth(1)?);
            for (place, (old, new)) in old.file(file).iter().zip(new.file(file)).enumerate() {
                if old != new {
                    diff += &format!("-{file}:{place}:{old}\n+{file}:{place}:{new}\n");
                }
            }
        }
        Patch::parse(&diff)
    }

    fn log(&self, commit: &str, limit: usize) -> Vec<LoggedCommit> {
        let logged = |commit: &Commit| {
            let files = commit.files.iter().copied().map(file_name).collect();
            Some(LoggedCommit {
                id: commit.id.clone(),
                parent: id(*commit.parents.first()?),
                files,
            })
        };
        self.repository.line(index(commit)).take(limit.min(self.depth)).map_while(logged).collect()
    }

    fn has_file(&self, _: &str) -> bool {
        true
    }
}
