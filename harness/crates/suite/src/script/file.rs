//! A test's file, read and parsed.

use super::directives::{self, Directives};
use super::error::{ScriptFault, TestError};
use super::expand::{Expansion, RunLine};
use super::path_substitutions::TestPaths;
use crate::config::Config;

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

    /// Expands and parses the RUN lines under `config`. A test of a Python format is taken for a
    /// plain ShTest.
    pub fn run_lines(&self, config: &Config) -> Result<Vec<RunLine>, TestError> {
        let lines = Expansion::new(config, &self.paths).run_lines(&self.directives);
        lines.map_err(|error| error.in_file(&self.paths.source))
    }
}
