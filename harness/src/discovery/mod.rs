//! Turns paths into tests, and chooses which of them run, in what order.

mod googletest;
mod selection;
pub mod times;
mod walk;

use std::cmp::Ordering;
use std::path::PathBuf;
use std::sync::Arc;

pub use googletest::GoogleTestProgram;
pub use selection::{Order, Selection, Shard};
pub use walk::find_tests;

use crate::config::{Config, CustomTest};
use crate::text;

#[derive(Debug)]
pub struct Suite {
    /// Tells apart suites of one name.
    pub id: usize,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub config: Arc<Config>,
    times: times::Times,
}

impl Suite {
    pub fn name(&self) -> &str {
        &self.config.name
    }

    pub fn source_path(&self, path: &str) -> PathBuf {
        below(&self.source_root, path)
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

#[derive(Debug, Clone)]
pub struct Test {
    pub suite: Arc<Suite>,
    pub config: Arc<Config>,
    /// In the suite, with `/` between its parts.
    pub path: String,
    pub kind: Kind,
    pub group: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Kind {
    /// The test is its file, and the config's format says how to run it.
    File,
    GoogleTest(Box<GoogleTestProgram>),
    Custom {
        test: CustomTest,
        file: String,
    },
}

impl Test {
    pub fn name(&self) -> String {
        format!("{} :: {}", self.suite.name(), self.path)
    }

    pub fn source_path(&self) -> PathBuf {
        self.suite.source_path(&self.path)
    }

    /// The file that holds the test.
    pub fn file(&self) -> PathBuf {
        match &self.kind {
            Kind::File => self.source_path(),
            Kind::GoogleTest(program) => program.path.clone(),
            Kind::Custom { file, .. } => text::to_path(file),
        }
    }

    /// How the test fared when it last ran.
    pub fn previous(&self) -> Option<times::Timing> {
        self.suite.times.get(&self.path).copied()
    }

    /// Whether a list such as that of `--xfail` names this test.
    pub fn is_in(&self, list: &[String]) -> bool {
        let own_spelling = || self.path.replace('/', std::path::MAIN_SEPARATOR_STR);
        list.iter().any(|entry| *entry == self.path || *entry == own_spelling() || *entry == self.name())
    }

    /// The order of listings and reports: by suite, then folder by folder.
    pub fn listing_order(&self, other: &Self) -> Ordering {
        let suites = (self.suite.name(), self.suite.id).cmp(&(other.suite.name(), other.suite.id));
        suites.then_with(|| self.path.split('/').cmp(other.path.split('/')))
    }
}
