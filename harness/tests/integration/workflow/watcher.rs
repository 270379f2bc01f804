//! A running `rlit --watch`, read a round at a time.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::{Project, Run};

pub struct Watcher {
    pub child: Child,
    lines: Receiver<String>,
}

impl Watcher {
    pub fn start(project: &Project, args: &str) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = project.command(&format!("--watch -j1 {args}"));
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { child, lines }
    }

    /// What is printed up to the line that has `last`. Only a hang takes as long as the time-out.
    #[track_caller]
    pub fn until(&self, last: &str) -> Run {
        let mut stdout = String::new();
        while !stdout.contains(last) {
            match self.lines.recv_timeout(Duration::from_secs(60)) {
                Ok(line) => stdout += &(line + "\n"),
                Err(error) => panic!("{error} before {last:?}, after:\n{stdout}"),
            }
        }
        Run { exit: None, stdout, stderr: String::new() }
    }

    #[track_caller]
    pub fn round(&self) -> Run {
        self.until("Watching for changes")
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // A kill would leave rlit's temporary folder behind.
        #[cfg(unix)]
        if self.child.try_wait().unwrap().is_none() {
            _ = std::process::Command::new("kill").arg(self.child.id().to_string()).status();
        }
        #[cfg(not(unix))]
        let _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// As most editors do it, and in one step, so that it makes one round.
pub fn save(project: &Project, name: &str, contents: &str) {
    project.write("draft", contents);
    std::fs::rename(project.path("draft"), project.path(name)).unwrap();
}
