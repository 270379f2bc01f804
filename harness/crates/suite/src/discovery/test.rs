//! A discovered test and its suite: their names and paths.

use std::cmp::Ordering;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use system::text;

use super::googletest::GoogleTestProgram;
use super::times::{self, Times, Timing};
use crate::config::{Config, Format, Marks, Overrides, PythonTest, RunSettings};
use crate::script::TestPaths;
use crate::triple::Triple;

/// A folder of tests under one top-level config.
#[derive(Debug)]
pub struct Suite {
    /// Tells apart suites of one name.
    pub id: usize,
    pub(super) name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub config: Arc<Config>,
    pub(super) config_file: PathBuf,
    pub(super) times: Times,
}

impl Suite {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The labels of the tests that failed when they last ran.
    pub fn last_failures(&self) -> impl Iterator<Item = &str> {
        self.times.iter().filter(|(_, timing)| timing.failed).map(|(label, _)| label.as_str())
    }

    /// Where `record_times` writes.
    pub fn times_file(&self) -> PathBuf {
        self.exec_root.join(times::FILE)
    }

    /// Saves how these tests fared, by label, for the order of the next run.
    pub fn record_times(&self, new: impl IntoIterator<Item = (String, Timing)>) -> io::Result<()> {
        times::record(&self.exec_root, &self.source_root, new)
    }

    pub fn source_path(&self, path: &str) -> PathBuf {
        below(&self.source_root, path)
    }

    /// The argument that makes rlit find `path` through this suite's config, which may be in a build tree.
    pub fn argument_for(&self, path: &str) -> PathBuf {
        below(self.config_file.parent().unwrap_or(&self.source_root), path)
    }

    pub fn exec_path(&self, path: &str) -> PathBuf {
        below(&self.exec_root, path)
    }
}

fn below(root: &std::path::Path, path: &str) -> PathBuf {
    let mut full = root.to_owned();
    full.extend(path.split('/').filter(|part| !part.is_empty()).map(text::to_os));
    full
}

/// A test as discovery finds it. Its file has not been read.
#[derive(Debug, Clone)]
pub struct Test {
    pub suite: Arc<Suite>,
    pub config: Arc<Config>,
    /// In the suite, with `/` between its parts.
    pub path: String,
    pub kind: Kind,
    pub group: Option<String>,
    /// The target that this variant of the test is for; None leaves the tools' defaults alone.
    pub triple: Option<Triple>,
    /// Under `--repeat`: runs with different numbers may overlap, and have different temporary files.
    pub copy: Option<usize>,
}

/// A file among ShTests that is no test only because its config does not list its suffix.
#[derive(Debug)]
pub struct UnlistedFile {
    pub path: PathBuf,
    pub suite: Arc<Suite>,
    pub config: Arc<Config>,
}

/// What holds a test.
#[derive(Debug, Clone)]
pub enum Kind {
    /// The test is its file, and the config's format says how to run it.
    File,
    GoogleTest(Box<GoogleTestProgram>),
    Python(PythonTest),
}

impl Test {
    /// Such as `clang :: cuda/stub.cu [x86_64-pc-windows-msvc]`.
    pub fn name(&self) -> String {
        self.with_triple(self.name_without_triple())
    }

    /// What the variants of a test share.
    pub fn name_without_triple(&self) -> String {
        format!("{} :: {}", self.suite.name(), self.path)
    }

    /// The name without the suite's.
    pub fn label(&self) -> String {
        self.with_triple(self.path.clone())
    }

    /// Marks any spelling of the test as this variant's.
    pub fn with_triple(&self, spelling: String) -> String {
        match &self.triple {
            Some(triple) => format!("{spelling} [{triple}]"),
            None => spelling,
        }
    }

    /// The path cut before the test's own name; None at the top of the suite.
    pub fn folder_and_name(&self) -> Option<(&str, &str)> {
        if let Kind::GoogleTest(program) = &self.kind
            && let Some(case) = &program.case
        {
            return Some((self.path.strip_suffix(case.as_str())?.strip_suffix('/')?, case));
        }
        self.path.rsplit_once('/')
    }

    pub fn source_path(&self) -> PathBuf {
        self.suite.source_path(&self.path)
    }

    /// The file that holds the test.
    pub fn file(&self) -> PathBuf {
        match &self.kind {
            Kind::File => self.source_path(),
            Kind::GoogleTest(program) => program.path.clone(),
            Kind::Python(test) => test.file.clone(),
        }
    }

    /// The same test in a copy of its suite's sources. Its temporary files stay where they are.
    pub fn relocated(&self, source_root: PathBuf) -> Self {
        let Suite { id, name, exec_root, config, config_file, .. } = &*self.suite;
        let suite = Suite {
            id: *id,
            name: name.clone(),
            source_root,
            exec_root: exec_root.clone(),
            config: Arc::clone(config),
            config_file: config_file.clone(),
            times: Times::default(),
        };
        Self { suite: Arc::new(suite), ..self.clone() }
    }

    /// How the test fared when it last ran.
    pub fn previous(&self) -> Option<Timing> {
        self.suite.times.get(&self.label()).copied()
    }

    /// Whether its config's `always_run` has `*`, or the end of its path or of one of its folders'.
    pub fn always_runs(&self) -> bool {
        let is_named = |entry: &String| {
            let entry = entry.trim_start_matches("./").trim_matches('/');
            entry == "*" || format!("/{}/", self.path).contains(&format!("/{entry}/"))
        };
        self.config.always_run.iter().any(is_named)
    }

    /// Whether it is a ShTest, whose RUN lines rlit reads itself.
    pub fn is_shell_test(&self) -> bool {
        matches!((&self.kind, &self.config.format), (Kind::File, Format::Shell(_)))
    }

    /// Whether it is a ShTest, or of a Python format that is likely to hand its commands over.
    pub fn has_shell_commands(&self) -> bool {
        self.is_shell_test() || matches!(&self.kind, Kind::Python(test) if test.may_hand_over)
    }

    /// Another file of the suite as a test under this one's config. No Python format knows of it.
    pub fn for_file(&self, path: String) -> Self {
        Self { path, kind: Kind::File, ..self.clone() }
    }

    /// The places that its commands can name. A variant's temporary files keep their names, in a
    /// folder of the triple's.
    pub fn paths(&self) -> TestPaths {
        let exec_path = self.suite.exec_path(&self.path);
        let folder = exec_path.parent().unwrap_or(&exec_path).to_owned();
        let mut temp_base = folder.join("Output");
        if let Some(copy @ 1..) = self.copy {
            // Tests may match the `Output/` in a path.
            temp_base.extend([&format!("copy-{copy}"), "Output"]);
        }
        temp_base.extend(self.triple.as_ref().map(Triple::as_str));
        temp_base.push(exec_path.file_name().unwrap_or_default());
        TestPaths { source: self.file(), folder, temp_base, forward_slashes: false }
    }

    /// Seconds for each attempt; 0 is no limit.
    pub fn timeout(&self, settings: &RunSettings) -> u64 {
        let configured = Some(self.config.timeout).filter(|&seconds| seconds > 0);
        settings.command_line.timeout.or(configured).unwrap_or(settings.default_timeout)
    }

    /// What the command line says about this test.
    pub fn marks(&self, overrides: &Overrides) -> Marks {
        Marks {
            xfail: self.is_in(&overrides.xfail),
            xfail_not: self.is_in(&overrides.xfail_not),
            exclude_xfail: overrides.exclude_xfail,
            unsupported: self.is_in(&overrides.unsupported),
            unsupported_not: self.is_in(&overrides.unsupported_not),
        }
    }

    /// Whether a list such as that of `--xfail` names this test, or this variant of it.
    fn is_in(&self, list: &[String]) -> bool {
        let own_spelling = || self.path.replace('/', std::path::MAIN_SEPARATOR_STR);
        let spellings =
            || [self.path.clone(), own_spelling(), self.name_without_triple()].into_iter();
        list.iter()
            .any(|entry| spellings().any(|name| *entry == name || *entry == self.with_triple(name)))
    }

    /// The order of listings and reports: by suite, then folder by folder.
    pub fn listing_order(&self, other: &Self) -> Ordering {
        let suites = (self.suite.name(), self.suite.id).cmp(&(other.suite.name(), other.suite.id));
        suites
            .then_with(|| self.path.split('/').cmp(other.path.split('/')))
            .then(self.triple.cmp(&other.triple))
    }
}
