//! What a config says, whichever language it is in.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use system::os::Environment;

use super::bridge::PythonConfig;
use super::cuda::CudaOptions;
use super::sources::ConfigFiles;
use crate::features::{Condition, Features};
use crate::pyregex::{Pattern, Replacement};
use crate::shell::Dialect;
use crate::triple::Triple;

/// What only a suite's own config can say. Both folders have their links resolved.
pub(crate) struct SuiteRoots {
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
}

/// How the tests of one folder are found and run.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub format: Format,
    pub suffixes: Vec<String>,
    pub excludes: BTreeSet<String>,
    /// Tests are run when named, and never searched for.
    pub standalone_tests: bool,
    /// The targets for which each test runs, if it can vary.
    pub triples: Vec<Triple>,

    pub features: Features,
    /// Any part of this triple is true in XFAIL and UNSUPPORTED. It is empty from lit 16 on.
    pub matched_triple: String,
    /// Conditions that every test has, as if in a REQUIRES line.
    pub requires: Vec<Condition>,
    pub limit_to_features: BTreeSet<String>,
    pub unsupported: bool,

    pub environment: Environment,
    pub substitutions: Vec<Arc<Substitution>>,
    pub recursion_limit: Option<usize>,
    pub temp_dir: TempDir,
    pub pipefail: bool,
    /// Seconds; 0 leaves it to the run.
    pub timeout: u64,
    pub retries: Option<u32>,
    /// The parallelism group, unless Python chooses one for each test.
    pub group: Option<String>,
    /// Run `FileCheck`, `not`, `count` and `split-file` as programs.
    pub external_tools: bool,
    /// File names of programs to start warm although they are not LLVM's; `*` is all.
    pub warm_tools: Vec<String>,
    /// File names of programs never to start warm.
    pub cold_tools: Vec<String>,
    /// Tests that `--affected` never leaves out: see `Test::always_runs`.
    pub always_run: Vec<String>,
    /// Asks for CUDA's features, substitutions and devices.
    pub cuda: Option<CudaOptions>,

    /// As under lit, it matters only to the tests that get as far as running.
    pub defect: Option<Defect>,
    pub sources: ConfigFiles,
    /// The config's own object, if it is a Python program.
    pub python: Option<PythonConfig>,
}

impl Config {
    /// How RUN lines are read: as in a plain ShTest, if the format is another.
    pub fn shell_format(&self) -> &ShellFormat {
        static PLAIN: ShellFormat = ShellFormat {
            dialect: Dialect::Internal,
            extra_substitutions: Vec::new(),
            preamble: Vec::new(),
        };
        if let Format::Shell(format) = &self.format { format } else { &PLAIN }
    }
}

/// A value in a Python config that no test can run with.
#[derive(Debug, Clone)]
pub struct Defect {
    pub file: PathBuf,
    pub cause: String,
}

/// What `%T` is, which depends on the suite's lit package.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TempDir {
    /// Before lit 22.
    Expands,
    /// In lit 22.
    Refused,
    /// From lit 23.
    #[default]
    Text,
}

/// lit's `test_format`.
#[derive(Debug, Clone, Default)]
pub enum Format {
    #[default]
    None,
    Shell(ShellFormat),
    GoogleTest(GoogleTestFormat),
    /// Finds and runs its tests with code of its own.
    Python,
}

/// lit's `ShTest`.
#[derive(Debug, Clone, Default)]
pub struct ShellFormat {
    pub dialect: Dialect,
    /// These apply before the config's.
    pub extra_substitutions: Vec<Arc<Substitution>>,
    /// Commands that run before each test's own.
    pub preamble: Vec<String>,
}

/// lit's `GoogleTest`: where its programs are, and what they are called.
#[derive(Debug, Clone, Deserialize)]
pub struct GoogleTestFormat {
    pub folders: Vec<String>,
    pub suffixes: Vec<String>,
    pub prefixes: Vec<String>,
    pub run_under: Vec<String>,
    /// Runs a test program that ends in `.py`.
    pub python: String,
}

/// One entry of `config.substitutions`.
#[derive(Debug)]
pub struct Substitution {
    pub pattern: Pattern,
    pub replacement: Replacement,
    /// The value as the config gave it.
    pub shown: String,
}
