//! Chooses the failed tests of a run to run again, so that a flake can be told from a regression.

use std::fs::File;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use results::Output;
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
    tests: Vec<FailedTest>,
}

struct FailedTest {
    /// The run's flags, and then those that select the test.
    arguments: Vec<String>,
    /// The name of its source, or of its GoogleTest program.
    file_name: String,
    is_googletest: bool,
}

/// What a rerun needs of a test's result, which is nothing unless it failed.
struct Outcome(Option<FailedTest>);

impl From<ReportedTest> for Outcome {
    fn from(ReportedTest { source, result, .. }: ReportedTest) -> Self {
        let TestRunner::Rlit(arguments) = source.runner else { return Self(None) };
        let file = source.file.unwrap_or_default();
        let file_name = file.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let is_googletest = matches!(result.output, Output::Program(_));
        Self(Some(FailedTest { arguments, file_name, is_googletest }))
    }
}

impl FailedTests {
    /// Those of a `--results` file.
    pub fn read(path: &Path) -> Result<Self, NotRerunnable> {
        let error = |cause| NotRerunnable { path: path.to_owned(), cause };
        let file = File::open(path).map_err(|cause| error(text::cause(&cause)))?;
        let report = formats::read::<Outcome>(file);
        let header =
            report.header.ok_or_else(|| error("rlit --results did not write it".into()))?;
        Ok(Self { header, tests: report.tests.into_iter().filter_map(|test| test.0).collect() })
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// Leaves out the other programs in the folder that selects a GoogleTest program.
    fn filter(&self) -> Option<String> {
        self.tests.iter().find(|test| test.is_googletest)?;
        let names: IndexSet<_> = self.tests.iter().map(|it| regex::escape(&it.file_name)).collect();
        Some(format!("--filter={}", Vec::from_iter(names).join("|")))
    }

    /// The arguments that make rlit run these tests as it did, from the folder `header.root`.
    pub fn arguments(&self) -> Vec<String> {
        let Header { flags, platform, .. } = &self.header;
        let selections: IndexSet<&String> =
            self.tests.iter().flat_map(|test| &test.arguments[flags.len()..]).collect();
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
            .chain(self.filter())
            .chain(selections.into_iter().map(as_argument))
            .collect()
    }
}
