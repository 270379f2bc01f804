//! Test formats written in Python: they find their tests in the bridge, and run each in a worker.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use system::capture::Capture;
use system::os::{self, Environment, ProcessTree};
use system::text;

use super::{Bridge, Described, Hooks};
use crate::config::{Config, ConfigError};

/// A test that a Python format has found.
#[derive(Debug, Clone)]
pub struct CustomTest {
    bridge: Arc<Bridge>,
    id: usize,
}

/// What the command line says about one test.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Marks {
    pub xfail: bool,
    pub xfail_not: bool,
    pub exclude_xfail: bool,
    pub unsupported: bool,
    pub unsupported_not: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct CodeDefinition {
    /// Summaries list codes in the order of their definition.
    pub rank: usize,
    pub name: String,
    pub label: String,
    pub is_failure: bool,
}

#[derive(Debug, Deserialize)]
pub struct CustomResult {
    pub code: CodeDefinition,
    pub output: String,
    pub elapsed: Option<f64>,
    pub attempts: u32,
    pub max_attempts: u32,
    /// Each as the terminal shows it, and as data.
    pub metrics: BTreeMap<String, (String, Value)>,
    pub micro_results: BTreeMap<String, CustomResult>,
    pub missing_features: Vec<String>,
    pub updates: Vec<Option<String>>,
}

pub struct Found {
    pub path: String,
    pub file: String,
    pub group: Option<String>,
    /// Where the format has given the test a config of its own.
    pub config: Option<Config>,
    pub test: CustomTest,
}

impl Hooks {
    /// The tests that the format sees in the folder or file at `path` in the suite.
    pub fn find_tests(&self, path: &str, source: &Path) -> Result<Vec<Found>, ConfigError> {
        let arguments =
            json!({ "config": self.config, "path": path, "is_folder": source.is_dir() });
        type Listed = (usize, String, String, Option<String>, Option<Described>);
        let listed: Vec<Listed> = self.bridge.ask("find_tests", source, arguments)?;
        let found = listed.into_iter().map(|(id, path, file, group, config)| Found {
            path,
            file,
            group,
            config: config.map(|config| config.into_config(&self.bridge, source)),
            test: CustomTest { bridge: Arc::clone(&self.bridge), id },
        });
        Ok(found.collect())
    }
}

impl CustomTest {
    /// Runs the test in a process of `tree`, with `variables` added to its environment.
    pub fn run(
        &self,
        tree: &ProcessTree,
        marks: Marks,
        timeout: u64,
        variables: &Environment,
    ) -> io::Result<CustomResult> {
        let folder = self.bridge.scratch.job_folder()?;
        let job = json!({
            "test": self.id,
            "marks": marks,
            "timeout": timeout,
            "variables": variables,
            "folder": text::from_os(folder.path()),
        });
        let ask = |method, arguments| {
            self.bridge.ask::<i32>(method, folder.path(), arguments).map_err(io::Error::other)
        };
        let mut last_words = Capture::new(4096);
        match os::named_pipe(&folder.path().join("alive")) {
            // A fork has every change that the configs made to Python's modules, as lit's workers do.
            Ok(mut alive) => {
                tree.adopt(|group| ask("fork_worker", json!({ "job": job, "group": group })))?;
                alive.read_to_end(&mut Vec::new())?;
            }
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                ask("save_job", json!({ "job": job }))?;
                let args =
                    [&self.bridge.python, &self.bridge.entry, folder.path()].map(text::from_os);
                let environment = os::own_environment();
                let here = std::env::current_dir()?;
                let command = os::ProcessSpec {
                    program: &self.bridge.python,
                    args: &args,
                    environment: &environment,
                    folder: &here,
                };
                os::run_to_end(tree, &command, &mut last_words, None)?;
            }
            Err(error) => return Err(error),
        }
        let reply = std::fs::read(folder.path().join("result.json")).map_err(|_| {
            io::Error::other(format!(
                "the test format's Python process ended without a result\n{}",
                last_words.text()
            ))
        })?;
        Ok(serde_json::from_slice(&reply)?)
    }
}
