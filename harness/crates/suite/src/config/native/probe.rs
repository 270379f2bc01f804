//! A feature that is there when a command succeeds.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use system::capture::Capture;
use system::os::{self, Environment, ProcessTree};
use system::{paths, text};

use crate::features::Availability;
use crate::pyregex::Pattern;

const TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Probe {
    pub args: Vec<String>,
    pub expected: Option<Pattern>,
    pub environment: Environment,
    pub folder: PathBuf,
}

impl Probe {
    pub fn run(&self) -> Availability {
        let name = self.args.first().map_or("", String::as_str);
        let shown = self.args.iter().map(|arg| text::shell_word(arg)).collect::<Vec<_>>().join(" ");
        let beside_config = name.contains('/').then(|| text::join(&self.folder, name));
        let program = beside_config
            .or_else(|| paths::find_program(name, &self.environment))
            .ok_or_else(|| format!("{} was not found", text::quoted(name)))?;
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
        let first_words =
            output.lines().find(|line| !line.trim().is_empty()).unwrap_or("no output");
        match (ended, &self.expected) {
            (Err(error), _) => Err(format!("`{shown}` could not start: {}", text::cause(&error))),
            _ if timed_out => {
                Err(format!("`{shown}` did not end within {} s", TIME_LIMIT.as_secs()))
            }
            (Ok(ended), _) if ended.status != 0 => {
                Err(format!("`{shown}` exited {}: {first_words}", ended.status))
            }
            (Ok(_), Some(expected))
                if !expected.is_found_in(&output).map_err(|error| error.to_string())? =>
            {
                Err(format!("`{shown}` did not print {}", text::quoted(expected.source())))
            }
            (Ok(_), _) => Ok(()),
        }
    }
}
