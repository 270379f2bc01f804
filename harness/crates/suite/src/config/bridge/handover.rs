//! A script that a Python format has given to lit's shell, and what the format is told of it.

use serde::{Deserialize, Serialize};
use system::os::Environment;
use system::text;

use crate::script::{RunLine, TestPaths};
use crate::shell::{self, Dialect};

/// What `handover.py` makes of a call of lit's shell.
#[derive(Debug, Deserialize)]
pub struct HandedScript {
    /// Each command after its substitutions, with its label if it has one.
    lines: Vec<(Option<String>, String)>,
    pub dialect: Dialect,
    source: String,
    folder: String,
    temp_base: String,
    pub environment: Environment,
    /// Values with which no command can run.
    pub defects: Vec<String>,
    pub pipefail: bool,
    /// Seconds; 0 is no limit.
    pub timeout: u64,
    /// XFAIL, which the format applies itself.
    pub expects_failure: bool,
    /// The format returns what lit makes of the script, and does nothing more.
    pub(super) is_last_word: bool,
    /// Whether lit would cut long output. If not, the format may rely on seeing all of it.
    pub cuts_output: bool,
}

impl HandedScript {
    pub fn paths(&self) -> TestPaths {
        TestPaths {
            source: text::to_path(&self.source),
            folder: text::to_path(&self.folder),
            temp_base: text::to_path(&self.temp_base),
            forward_slashes: self.dialect == Dialect::External,
        }
    }

    pub fn run_lines(&self) -> Vec<RunLine> {
        let run_line = |(label, command): &(Option<String>, String)| {
            let label = label.as_deref().unwrap_or("command line");
            let command = text::trim_start(command).to_owned();
            RunLine {
                label: label.to_owned(),
                line: label.strip_prefix("RUN: at line ").and_then(|line| line.parse().ok()),
                syntax: shell::parse(&command, self.dialect),
                command,
            }
        };
        self.lines.iter().map(run_line).collect()
    }
}

/// What becomes of a script that has been handed over.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ScriptAnswer {
    /// As lit's shell would give it. `timeout` is the limit, if the script reached it.
    Ran { stdout: String, stderr: String, status: i64, timeout: Option<u64> },
    /// lit's shell is to run it.
    Declined,
    /// The format is to clean up, and give no result.
    Stop,
}
