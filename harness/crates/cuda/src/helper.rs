//! Asks another program a question, and does not wait for ever.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use system::text;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// What the command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String, String> {
    let started = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = started.map_err(|error| format!("could not start: {}", text::cause(&error)))?;
    let (sender, printed) = mpsc::channel();
    let mut pipe = child.stdout.take().ok_or("has no output")?;
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes));
    });
    let Ok(Ok(bytes)) = printed.recv_timeout(TIME_LIMIT) else {
        // Not waited for: a process that is stuck in a driver cannot be killed.
        _ = child.kill();
        return Err(format!("gave no answer within {} s", TIME_LIMIT.as_secs()));
    };
    match child.wait() {
        Ok(status) if !status.success() => Err(format!("ended with {status}")),
        // An error means only that SIGCHLD is ignored.
        _ => Ok(text::decode(&bytes)),
    }
}
