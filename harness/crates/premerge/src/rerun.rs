//! Chooses the failed tests of a run to run again, so that a flake can be told from a regression.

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

/// The tests that failed in one run.
pub struct FailedTests {
    pub header: Header,
    /// For each, the run's flags and then the arguments that select it.
    tests: Vec<Vec<String>>,
}

/// What a rerun needs of a test's result. Only a failure has any.
struct Arguments(Option<Vec<String>>);

impl From<ReportedTest> for Arguments {
    fn from(test: ReportedTest) -> Self {
        match test.source.runner {
            TestRunner::Rlit(arguments) => Self(Some(arguments)),
            _ => Self(None),
        }
    }
}

impl FailedTests {
    /// Those of a `--results` file.
    pub fn read(path: &Path) -> Result<Self, NotRerunnable> {
        let error = |cause| NotRerunnable { path: path.to_owned(), cause };
        let file = File::open(path).map_err(|cause| error(text::cause(&cause)))?;
        let report = formats::read::<Arguments>(file);
        let header =
            report.header.ok_or_else(|| error("rlit --results did not write it".into()))?;
        Ok(Self { header, tests: report.tests.into_iter().filter_map(|test| test.0).collect() })
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// The arguments that make rlit run these tests as it did, from the folder `header.root`.
    pub fn arguments(&self) -> Vec<String> {
        let Header { flags, platform, .. } = &self.header;
        let selections: IndexSet<&String> =
            self.tests.iter().flat_map(|all| &all[flags.len()..]).collect();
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
