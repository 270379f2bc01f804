//! What git knows of the checkout. Every answer is optional: there may be no git, no repository,
//! or only one commit of it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;

use results::formats::native::{self, Header, is_commit_id};
use system::{host, os, paths, text};

/// A folder in which git is asked.
pub struct Repository {
    folder: PathBuf,
}

/// The header for a run that starts now, in the checkout of the first of its `tests` or else of
/// the current folder.
pub fn describe_run(tests: &[PathBuf]) -> Header {
    let here = paths::absolute(".".as_ref());
    let checkout = |path: &PathBuf| {
        let repository = Repository::around(&paths::absolute(path));
        repository.top().map(|top| (repository, top))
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
        Self { folder: folder.to_owned() }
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

    fn top(&self) -> Option<PathBuf> {
        Some(text::to_path(self.git(&["rev-parse", "--show-toplevel"])?.trim_end_matches('\n')))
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

    /// From the commit's own text, which names its parents even in a clone of depth 1.
    pub fn parents(&self, commit: &str) -> Vec<String> {
        let object = self.git(&["cat-file", "commit", commit]).unwrap_or_default();
        let headers = object.lines().take_while(|line| !line.is_empty());
        headers
            .filter_map(|line| line.strip_prefix("parent "))
            .filter(|id| is_commit_id(id))
            .map(str::to_owned)
            .collect()
    }

    /// `commit`, its first parent, and so on, as far as the clone goes.
    pub fn first_parents(&self, commit: &str, limit: usize) -> Vec<String> {
        let listed = self.git(&[
            "rev-list",
            "--first-parent",
            &format!("--max-count={limit}"),
            commit,
            "--",
        ]);
        let mut line: Vec<String> =
            listed.as_deref().unwrap_or(commit).lines().map(str::to_owned).collect();
        let beyond = line.last().and_then(|oldest| self.parents(oldest).into_iter().next());
        line.extend(beyond);
        line.truncate(limit);
        line
    }

    /// What the change that was tested at `commit` starts from. Where edits are not yet committed,
    /// they are the change, and the commit may be the very one that mended what they break.
    pub fn base_of(&self, commit: &str, parents: &[String]) -> Option<String> {
        let has_edits = parents.len() < 2
            && self.changed_files(commit, Some(commit)).is_some_and(|files| !files.is_empty());
        if has_edits { Some(commit.to_owned()) } else { parents.first().cloned() }
    }

    /// The files that differ between `base` and `tested`, or the working tree.
    pub fn changed_files(&self, base: &str, tested: Option<&str>) -> Option<Vec<String>> {
        let is_checked_out = tested.is_none() || self.resolve("HEAD").as_deref() == tested;
        let mut args = vec!["diff", "--name-only", "--no-renames", "--no-relative", "-z", base];
        args.extend(tested.filter(|_| !is_checked_out));
        args.push("--");
        Some(self.git(&args)?.split_terminator('\0').map(str::to_owned).collect())
    }
}
