//! A feature that is there when a command succeeds.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use system::capture::Capture;
use system::os::{self, Environment, ProcessTree};
use system::{paths, text};

use crate::pyregex::{Pattern, PatternError};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Why a probe's feature is missing.
#[derive(Debug, thiserror::Error)]
pub enum ProbeFailure {
    #[error("{} was not found", text::quoted(.0))]
    NotFound(String),
    #[error("`{command}` could not start: {}", text::cause(.cause))]
    NotStarted { command: String, cause: std::io::Error },
    #[error("`{command}` did not end within {} s", TIME_LIMIT.as_secs())]
    TimedOut { command: String },
    #[error("`{command}` exited {status}: {first_line}")]
    Failed { command: String, status: i32, first_line: String },
    #[error("`{command}` did not print {}", text::quoted(.expected))]
    NotPrinted { command: String, expected: String },
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

pub struct Probe {
    pub args: Vec<String>,
    pub expected: Option<Pattern>,
    pub environment: Environment,
    pub folder: PathBuf,
}

impl Probe {
    pub fn run(&self) -> Result<(), ProbeFailure> {
        let name = self.args.first().map_or("", String::as_str);
        let beside_config = name.contains('/').then(|| text::join(&self.folder, name));
        let program = beside_config
            .or_else(|| paths::find_program(name, &self.environment))
            .ok_or_else(|| ProbeFailure::NotFound(name.to_owned()))?;
        let command = os::ProcessSpec {
            program: &program,
            args: &self.args,
            environment: &self.environment,
            folder: &self.folder,
        };
        let tree = &ProcessTree::default();
        let mut output = Capture::new(1 << 20);
        let (done, waiting) = mpsc::channel::<()>();
        let ended = std::thread::scope(|scope| {
            scope.spawn(move || {
                let started = std::time::Instant::now();
                while waiting.recv_timeout(Duration::from_millis(100))
                    == Err(mpsc::RecvTimeoutError::Timeout)
                {
                    if started.elapsed() > TIME_LIMIT || os::interrupt().is_some() {
                        tree.cancel();
                    }
                }
            });
            let ended = os::run_to_end(tree, &command, &mut output, None);
            drop(done);
            ended
        });
        let timed_out = tree.is_cancelled();
        tree.clear();
        let output = output.text();
        let words: Vec<_> = self.args.iter().map(|arg| text::shell_word(arg)).collect();
        let command = words.join(" ");
        match (ended.map(|ended| ended.status), &self.expected) {
            (Err(cause), _) => Err(ProbeFailure::NotStarted { command, cause }),
            _ if timed_out => Err(ProbeFailure::TimedOut { command }),
            (Ok(0), Some(expected)) if !expected.is_found_in(&output)? => {
                Err(ProbeFailure::NotPrinted { command, expected: expected.source().to_owned() })
            }
            (Ok(0), _) => Ok(()),
            (Ok(status), _) => {
                let first_line = output.lines().find(|line| !line.trim().is_empty());
                let first_line = first_line.unwrap_or("no output").to_owned();
                Err(ProbeFailure::Failed { command, status, first_line })
            }
        }
    }
}
