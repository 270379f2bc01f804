//! A test's file, read and parsed.

use std::cell::RefCell;

use super::directives::{self, Directives};
use super::error::{ScriptFault, TestError};
use super::expand::{Expansion, RunLine};
use super::path_substitutions::TestPaths;
use crate::config::Config;
use crate::features::Condition;

/// What a test's file says, whether or not the test can run here.
#[derive(Debug)]
pub struct Script {
    pub paths: TestPaths,
    pub contents: Vec<u8>,
    pub directives: Directives,
}

impl Script {
    /// Reads `paths.source`.
    pub fn read(paths: TestPaths, needs_run_line: bool) -> Result<Self, TestError> {
        let contents = std::fs::read(&paths.source)
            .map_err(|error| ScriptFault::Unreadable(error).at(None).in_file(&paths.source))?;
        let directives = directives::parse(&contents, needs_run_line)
            .map_err(|error| error.in_file(&paths.source))?;
        Ok(Self { paths, contents, directives })
    }

    /// The conditions of the `%if`s that expanding the RUN lines meets, in either arm of another.
    pub fn branch_conditions(&self, config: &Config) -> Vec<Condition> {
        let met = RefCell::new(Vec::new());
        let judge = |condition: &Condition| {
            met.borrow_mut().push(condition.clone());
            condition.holds(&config.features)
        };
        // A line that cannot be expanded is reported when the test is planned.
        _ = Expansion::new(config, &self.paths).judged_by(&judge).run_lines(&self.directives);
        met.into_inner()
    }

    /// Expands and parses the RUN lines under `config`. A test of a Python format is taken for a
    /// plain ShTest.
    pub fn run_lines(&self, config: &Config) -> Result<Vec<RunLine>, TestError> {
        let lines = Expansion::new(config, &self.paths).run_lines(&self.directives);
        lines.map_err(|error| error.in_file(&self.paths.source))
    }
}
