//! Runs another program for its output, within a time limit.

use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use system::text;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Each message goes on from the name of the program.
#[derive(Debug, thiserror::Error)]
pub enum SubprocessError {
    #[error("could not start: {}", text::cause(.0))]
    Start(io::Error),
    #[error("gave no answer within {} s", TIME_LIMIT.as_secs())]
    NoAnswer,
    #[error("ended with {0}")]
    Failed(ExitStatus),
}

/// What the command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String, SubprocessError> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(SubprocessError::Start)?;
    let (sender, printed) = mpsc::channel();
    let mut pipe = child.stdout.take().expect("standard output is piped");
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes));
    });
    let Ok(Ok(bytes)) = printed.recv_timeout(TIME_LIMIT) else {
        // Not waited for: a process that is stuck in a driver cannot be killed.
        _ = child.kill();
        return Err(SubprocessError::NoAnswer);
    };
    match child.wait() {
        Ok(status) if !status.success() => Err(SubprocessError::Failed(status)),
        // An error means only that SIGCHLD is ignored.
        _ => Ok(text::decode(&bytes)),
    }
}
