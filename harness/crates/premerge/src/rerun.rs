//! Chooses the failed tests of a run to run again, so that a flake can be told from a regression.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use results::formats::native::Header;
use results::formats::{self, ReportedTest, TestRunner};
use system::text;

/// A file that `rlit --results` did not write, or that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct NotRerunnable {
    path: PathBuf,
    cause: String,
}

/// The tests of one run that have not passed yet.
pub struct FailedTests {
    pub header: Header,
    tests: Vec<Attempt>,
}

/// What a rerun needs of a test's result.
struct Attempt {
    name: String,
    /// The run's flags, and then those that select the test. None unless it failed.
    arguments: Option<Vec<String>>,
}

impl From<ReportedTest> for Attempt {
    fn from(test: ReportedTest) -> Self {
        let arguments = match test.source.runner {
            TestRunner::Rlit(arguments) => Some(arguments),
            _ => None,
        };
        Self { name: test.id.to_string(), arguments }
    }
}

impl FailedTests {
    /// Those of a `--results` file.
    pub fn read(path: &Path) -> Result<Self, NotRerunnable> {
        let error = |cause| NotRerunnable { path: path.to_owned(), cause };
        let file = File::open(path).map_err(|cause| error(text::cause(&cause)))?;
        let mut report = formats::read::<Attempt>(file);
        let header =
            report.header.ok_or_else(|| error("rlit --results did not write it".into()))?;
        report.tests.retain(|test| test.arguments.is_some());
        Ok(Self { header, tests: report.tests })
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// Keeps those that failed in `rerun` too.
    pub fn keep_failures_of(&mut self, rerun: &Self) {
        let failed: HashSet<&String> = rerun.tests.iter().map(|test| &test.name).collect();
        self.tests.retain(|test| failed.contains(&test.name));
    }

    /// The arguments that make rlit run these tests as it did, from the folder `header.root`.
    pub fn arguments(&self) -> Vec<String> {
        let Header { flags, platform, .. } = &self.header;
        let selections = self.tests.iter().filter_map(|test| test.arguments.as_ref());
        let selections: IndexSet<&String> =
            selections.flat_map(|all| &all[flags.len()..]).collect();
        let as_argument = |word: &String| match word {
            path if path.starts_with(['-', '@']) && !path.starts_with("--triple=") => {
                format!("./{path}")
            }
            other => other.clone(),
        };
        let platform = platform.iter().map(|name| format!("--platform={name}"));
        flags
            .iter()
            .cloned()
            .chain(platform)
            .chain(selections.into_iter().map(as_argument))
            .collect()
    }
}
