//! The flags that ask main's history about failures, which `premerge` and `report` share.

use anyhow::{Context, Result, anyhow};
use clap::Args;
use premerge::advice::{self, Options};
use premerge::git::Repository;
use premerge::history::{History, Policy};
use premerge::platform::{Platform, check_same_commit};
use system::text;

use crate::cli::results_input::say_safely;

#[derive(Debug, Args)]
pub struct AdviceFlags {
    /// Compare failures with main's, as recorded in this database or on this server
    #[arg(long, value_name = "FILE|URL", help_heading = "Advice")]
    history: Option<String>,
    /// The commit of main that the change was tested on [default: the newest that the tested commit contains]
    #[arg(long, value_name = "COMMIT", requires = "history", help_heading = "Advice")]
    base: Option<String>,
    /// The files that the change edits, one a line [default: ask git]
    #[arg(long, value_name = "FILE", requires = "history", help_heading = "Advice")]
    changed_files: Option<String>,
    /// Give no advice from a commit more than N before the base
    #[arg(long, value_name = "N", default_value_t = Policy::DEFAULT.max_distance, help_heading = "Advice")]
    max_distance: usize,
    /// Forget after N days that a test was flaky
    #[arg(long, value_name = "N", default_value_t = Policy::DEFAULT.flaky_days, help_heading = "Advice")]
    flaky_days: u32,
    /// For a required check: a flaky failure must have passed on a rerun, and git must show the change
    #[arg(long, requires = "history", help_heading = "Advice")]
    strict: bool,
    /// Name the tests that ran on main and are unsupported now, but do not fail for them
    #[arg(long, requires = "history", help_heading = "Advice")]
    allow_stopped: bool,
}

impl AdviceFlags {
    /// The files that these flags name.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.history.iter().chain(&self.changed_files)
    }

    /// Compares the platforms with each other, and with main if a history is given.
    pub fn advise(&self, platforms: &mut [Platform]) -> Result<()> {
        check_same_commit(platforms);
        let Some(mut history) = self.history.as_deref().map(History::at) else { return Ok(()) };
        let repository = Repository::around(".".as_ref());
        let resolve = |base: &String| {
            repository
                .resolve(base)
                .with_context(|| format!("--base: git knows no commit {base:?}"))
        };
        let base = self.base.as_ref().map(resolve).transpose()?;
        let files = self.changed_files.as_deref().map(read_lines).transpose()?;
        let policy = Policy { max_distance: self.max_distance, flaky_days: self.flaky_days };
        let (is_strict, allows_stopped) = (self.strict, self.allow_stopped);
        let options = Options { base, files, policy, is_strict, allows_stopped };
        if let Err(error) = advice::advise_all(platforms, &mut history, &repository, &options) {
            say_safely(&format!("warning: no advice: {error}"));
        }
        Ok(())
    }
}

fn read_lines(file: &str) -> Result<Vec<String>> {
    let bytes = std::fs::read(text::to_path(file))
        .map_err(|error| anyhow!("{file}: {}", text::cause(&error)))?;
    Ok(text::decode_file(&bytes)
        .lines()
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect())
}
