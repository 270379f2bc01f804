//! Turns `rlit.yaml` or `lit.cfg.py` into the same plain `Config`.

mod cuda;
mod error;
mod loader;
mod native;
mod python;
mod run_settings;
mod settings;
mod sources;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

pub use cuda::CudaOptions;
pub use error::ConfigError;
pub(crate) use loader::Loader;
pub use python::{CodeDefinition, CustomResult, CustomTest, Hooks, Marks};
pub use run_settings::{NoExecute, RunSettings};
pub use settings::{Overrides, Settings, Valgrind};
pub use sources::{ConfigSources, Sources};
use system::os::Environment;

use crate::features::{Condition, Features};
use crate::pyregex::{Pattern, Replacement};
use crate::shell::Dialect;
use crate::triple::Triple;

/// How the tests of one folder are found and run.
#[derive(Debug, Clone)]
pub struct Config {
    pub name: String,
    pub source_root: Option<PathBuf>,
    pub exec_root: Option<PathBuf>,
    pub format: Format,
    pub suffixes: Vec<String>,
    pub excludes: BTreeSet<String>,
    /// Tests are run when named, and never searched for.
    pub standalone_tests: bool,
    pub environment: Environment,
    pub substitutions: Vec<Arc<Substitution>>,
    pub recursion_limit: Option<usize>,
    pub temp_dir: TempDir,
    pub features: Features,
    /// Conditions that every test has, as if in a REQUIRES line.
    pub requires: Vec<Condition>,
    /// The targets for which each test runs, if it can vary.
    pub triples: Vec<Triple>,
    pub limit_to_features: BTreeSet<String>,
    pub unsupported: bool,
    pub pipefail: bool,
    /// Seconds; 0 leaves it to the run.
    pub timeout: u64,
    pub retries: Option<u32>,
    pub group: Group,
    /// Run `FileCheck`, `not`, `count` and `split-file` as programs.
    pub external_tools: bool,
    /// File names of programs to start warm although they are not LLVM's; `*` is all.
    pub warm_tools: Vec<String>,
    /// File names of programs never to start warm.
    pub cold_tools: Vec<String>,
    /// Asks for CUDA's features, substitutions and devices.
    pub cuda: Option<CudaOptions>,
    /// A fault that, as under lit, matters only to the tests that get as far as running.
    pub defect: Option<Defect>,
    pub sources: Sources,
    origin: Origin,
}

/// A value in a Python config that no test can run with.
#[derive(Debug, Clone)]
pub struct Defect {
    pub file: PathBuf,
    pub cause: String,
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

    /// The config's own code, if it is a Python program.
    pub fn hooks(&self) -> Option<&Hooks> {
        match &self.origin {
            Origin::Python(hooks) => Some(hooks),
            Origin::Native(_) => None,
        }
    }
}

/// What `%T` is, which depends on the suite's lit package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TempDir {
    /// Before lit 22.
    Expands,
    /// In lit 22.
    Refused,
    /// From lit 23.
    Text,
}

#[derive(Debug, Clone)]
enum Origin {
    Native(native::Scope),
    Python(Hooks),
}

#[derive(Debug, Clone)]
pub enum Format {
    None,
    Shell(ShellFormat),
    GoogleTest(GoogleTestFormat),
    /// Finds and runs its tests with code of its own.
    Custom(Hooks),
}

#[derive(Debug, Clone, Default)]
pub struct ShellFormat {
    pub dialect: Dialect,
    pub extra_substitutions: Vec<Arc<Substitution>>,
    pub preamble: Vec<String>,
}

#[derive(Debug, Clone, serde::Deserialize)]
pub struct GoogleTestFormat {
    pub folders: Vec<String>,
    pub suffixes: Vec<String>,
    pub prefixes: Vec<String>,
    pub run_under: Vec<String>,
    /// Runs a test program that ends in `.py`.
    pub python: String,
}

/// The parallelism group of a folder's tests.
#[derive(Debug, Clone)]
pub enum Group {
    Fixed(Option<String>),
    PerTest(Hooks),
}

#[derive(Debug)]
pub struct Substitution {
    pub pattern: Pattern,
    pub replacement: Replacement,
    /// The value as the config gave it.
    pub shown: String,
}
