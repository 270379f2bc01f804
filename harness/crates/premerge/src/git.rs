//! What git knows of the checkout. Every answer is optional: there may be no git, no repository,
//! or only one commit of it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;

use results::formats::native::{self, Header, is_commit_id};
use system::{host, os, paths, text};

use crate::commits::{Commits, LoggedCommit, Patch};

/// These override the user's settings, which could hide an edit.
const DIFF_FLAGS: [&str; 6] = [
    "--no-renames",
    "--no-relative",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=untracked",
];
const MAIN_BRANCHES: [&str; 5] = [
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/*/HEAD",
    "refs/remotes/*/main",
    "refs/remotes/*/master",
];

/// A folder in which git is asked.
pub struct Repository {
    folder: PathBuf,
    top: OnceCell<Option<PathBuf>>,
}

/// The header for a run that starts now, in the checkout of the first of its `tests` or else of
/// the current folder.
pub fn describe_run(tests: &[PathBuf]) -> Header {
    let here = paths::absolute(".".as_ref());
    let checkout = |path: &PathBuf| {
        let repository = Repository::around(&paths::absolute(path));
        let top = repository.top()?.to_owned();
        Some((repository, top))
    };
    let (repository, top) = tests.iter().take(1).chain([&here]).find_map(checkout).unzip();
    let commit = repository.as_ref().and_then(|repository| repository.resolve("HEAD"));
    let tested = repository.as_ref().zip(commit.as_deref());
    Header {
        rlit_results: native::VERSION,
        host: host::platform_name(),
        started: native::seconds_since_1970(SystemTime::now()),
        root: text::from_os(paths::identity(&top.unwrap_or(here))),
        parents: tested.map(|(repository, id)| repository.parents(id)).unwrap_or_default(),
        edits: tested.and_then(|(repository, id)| repository.changed_files(id, None)),
        commit,
        ..Header::default()
    }
}

impl Repository {
    /// The one that holds `path`.
    pub fn around(path: &Path) -> Self {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        Self { folder: folder.to_owned(), top: OnceCell::new() }
    }

    fn git(&self, args: &[&str]) -> Option<String> {
        let output = os::std_command("git")
            .args(args)
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .output()
            .ok()?;
        output.status.success().then(|| text::decode(&output.stdout))
    }

    /// A full id stands for itself, whether or not the commit is here.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        if is_commit_id(revision) {
            return Some(revision.to_owned());
        }
        let id = self.git(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])?;
        Some(id.trim().to_owned()).filter(|id| is_commit_id(id))
    }

    fn top(&self) -> Option<&Path> {
        let ask = || self.git(&["rev-parse", "--show-toplevel"]);
        self.top.get_or_init(|| Some(text::to_path(ask()?.trim_end_matches('\n')))).as_deref()
    }

    /// Empty if git fails.
    fn lines(&self, args: &[&str]) -> Vec<String> {
        self.git(args).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn diff(
        &self,
        flags: &[&str],
        from: &str,
        to: Option<&str>,
        paths: &[String],
    ) -> Option<String> {
        let mut args =
            [&["diff"], &DIFF_FLAGS[..], flags, &[from], to.as_slice(), &["--"]].concat();
        args.extend(paths.iter().map(String::as_str));
        self.git(&args)
    }
}

impl Commits for Repository {
    fn resolve(&self, revision: &str) -> Option<String> {
        Self::resolve(self, revision)
    }

    fn parents(&self, commit: &str) -> Vec<String> {
        // From the commit's own text, which names its parents even in a clone of depth 1.
        let object = self.git(&["cat-file", "commit", commit]).unwrap_or_default();
        let headers = object.lines().take_while(|line| !line.is_empty());
        headers
            .filter_map(|line| line.strip_prefix("parent "))
            .filter(|id| is_commit_id(id))
            .map(str::to_owned)
            .collect()
    }

    fn first_parents(&self, commit: &str, limit: usize) -> Vec<String> {
        let count = format!("--max-count={limit}");
        let mut line = self.lines(&["rev-list", "--first-parent", &count, commit, "--"]);
        let beyond = line
            .last()
            .map_or(Some(commit.to_owned()), |oldest| self.parents(oldest).into_iter().next());
        line.extend(beyond);
        line.truncate(limit);
        line
    }

    fn ancestors(&self, commits: &[&str], limit: usize) -> Vec<String> {
        let count = format!("--max-count={limit}");
        self.lines(
            &[&["rev-list", "--date-order", "--ignore-missing", &count], commits, &["--"]].concat(),
        )
    }

    fn main_branches(&self) -> Vec<String> {
        let mut tips =
            self.lines(&[&["for-each-ref", "--format=%(objectname)"], &MAIN_BRANCHES[..]].concat());
        tips.sort();
        tips.dedup();
        tips
    }

    fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.lines(&["merge-base", one, other]).pop()
    }

    fn changed_files(&self, from: &str, to: Option<&str>) -> Option<Vec<String>> {
        let names = self.diff(&["--name-only", "-z"], from, to, &[])?;
        Some(names.split_terminator('\0').map(str::to_owned).collect())
    }

    fn patch(&self, from: &str, to: Option<&str>, files: &[&str]) -> Option<Patch> {
        let paths: Vec<String> = files.iter().map(|file| format!(":(top,literal){file}")).collect();
        Patch::parse(&self.diff(&["--unified=0", "--submodule=short"], from, to, &paths)?)
    }

    fn log(&self, commit: &str, limit: usize) -> Vec<LoggedCommit> {
        let count = format!("--max-count={limit}");
        let log = ["-c", "log.showRoot=false", "-c", "log.showSignature=false", "log"];
        let flags = ["--first-parent", "-m", "--name-only", "-z", "--format=%x01%H %P", &count];
        let log = self.git(&[&log[..], &DIFF_FLAGS, &flags, &[commit, "--"]].concat());
        let mut commits = Vec::<LoggedCommit>::new();
        for field in log.unwrap_or_default().split_terminator('\0') {
            let field = field.trim_start_matches('\n');
            if let Some(ids) = field.strip_prefix('\x01') {
                let mut ids = ids.split_whitespace().map(str::to_owned);
                // The oldest commit of a shallow clone shows no parent, and its edits are not known.
                let Some((id, parent)) = ids.next().zip(ids.next()) else { break };
                commits.push(LoggedCommit { id, parent, files: Vec::new() });
            } else if let Some(commit) = commits.last_mut() {
                commit.files.push(field.to_owned());
            }
        }
        commits
    }

    fn has_file(&self, path: &str) -> bool {
        self.top().is_some_and(|top| text::join(top, path).is_file())
    }
}
