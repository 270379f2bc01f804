//! A test of a format that is written in Python. It runs in a worker process of the bridge.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use results::{CustomCode, Metric, Output, Span, TestResult, Unmet};
use serde::Deserialize;
use serde_json::json;
use system::capture::Capture;
use system::os::{self, Environment, ProcessTree};
use system::text;

use super::process::Bridge;
use crate::config::settings::Marks;

/// A test that a Python format has found.
#[derive(Debug, Clone)]
pub struct PythonTest {
    pub(in crate::config) bridge: Arc<Bridge>,
    pub(in crate::config) id: usize,
    /// The file that the format says holds it.
    pub file: PathBuf,
}

/// What `describe.py` makes of a result.
#[derive(Deserialize)]
struct DescribedResult {
    code: CustomCode,
    output: String,
    elapsed: Option<f64>,
    attempts: u32,
    max_attempts: u32,
    metrics: BTreeMap<String, Metric>,
    micro_results: BTreeMap<String, Self>,
    unmet: Vec<Unmet>,
    updates: Vec<Option<String>>,
}

impl From<DescribedResult> for TestResult {
    fn from(result: DescribedResult) -> Self {
        let output = if result.code.is_failure {
            Output::parse(&result.output)
        } else {
            result.output.into()
        };
        let micro_results = result.micro_results.into_iter();
        Self {
            span: result.elapsed.map(|seconds| Span {
                start: SystemTime::now(),
                seconds,
                worker: 0,
            }),
            attempts: result.attempts,
            max_attempts: result.max_attempts,
            unmet: result.unmet,
            metrics: result.metrics,
            micro_results: micro_results.map(|(name, micro)| (name, micro.into())).collect(),
            updater_messages: result.updates,
            ..Self::new(result.code.into(), output)
        }
    }
}

impl PythonTest {
    /// Moves the test to a copy of its suite. In a proposal, updaters may write only in `writable`.
    pub fn relocate(&self, source_root: &Path, writable: &[PathBuf]) -> io::Result<()> {
        let writable: Vec<_> = writable.iter().map(text::from_os).collect();
        let arguments = json!({ "test": self.id, "source_root": text::from_os(source_root), "writable": writable });
        self.bridge
            .ask::<bool>("relocate", &self.file, arguments)
            .map(drop)
            .map_err(io::Error::other)
    }

    /// Runs the test in a process of `tree`, with `variables` added to its environment.
    pub fn run(
        &self,
        tree: &ProcessTree,
        marks: Marks,
        timeout: u64,
        variables: &Environment,
    ) -> io::Result<TestResult> {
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
        Ok(serde_json::from_slice::<DescribedResult>(&reply)?.into())
    }
}
