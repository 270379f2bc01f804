//! rlit's end of a Python process that runs the tests of formats. `worker.py` is the other end.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use serde::Deserialize;
use serde_json::{Value, json};
use system::os::{self, Launch, ProcessSettings, ProcessTree};
use system::sync::lock;
use system::text;
use tempfile::TempDir;

use super::handover::HandedScript;
use super::process::Bridge;
use super::result::DescribedResult;
use super::test::Purpose;

/// It ends when this is dropped, since its pipes then close.
pub(super) struct FormatWorker {
    requests: File,
    replies: BufReader<File>,
    origin: Origin,
    folder: TempDir,
}

impl fmt::Debug for FormatWorker {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("FormatWorker").field("folder", &self.folder).finish_non_exhaustive()
    }
}

enum Origin {
    /// A fork has every change that the configs made to Python's modules, as lit's workers do.
    Fork { pid: i32, known_tests: usize, purpose: Purpose },
    /// A new Python, for one test.
    Started(os::Child),
}

/// What a worker says.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Message {
    /// It is in the test's process group.
    Entered,
    Script(HandedScript),
    Ended {
        /// None if the format was stopped.
        result: Option<DescribedResult>,
        own_shell: Option<String>,
        is_reusable: bool,
    },
}

#[derive(Deserialize)]
struct Reply {
    printed: String,
    message: Message,
}

/// Where a new Python's standard error goes.
const LOG: &str = "log";

impl FormatWorker {
    /// An idle worker that knows the test, or else a new one. A format's module variables last from
    /// test to test, so a worker serves one purpose.
    pub fn for_test(
        bridge: &Bridge,
        test: usize,
        wanted: Purpose,
        tree: &ProcessTree,
    ) -> io::Result<Self> {
        let fits = |it: &mut Self| match it.origin {
            Origin::Fork { known_tests, purpose, .. } => test < known_tests && purpose == wanted,
            Origin::Started(_) => false,
        };
        if let Some(idle) = lock(&bridge.idle_workers).extract_if(.., fits).next() {
            return Ok(idle);
        }
        let folder = bridge.scratch.job_folder()?;
        match os::named_pipe(&folder.path().join("replies")) {
            Ok(replies) => Self::fork(bridge, wanted, replies, folder),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                Self::start(bridge, test, tree, folder)
            }
            Err(error) => Err(error),
        }
    }

    fn fork(bridge: &Bridge, purpose: Purpose, replies: File, folder: TempDir) -> io::Result<Self> {
        let path = folder.path().join("requests");
        // A named pipe can be opened for writing only while it has a reader.
        let _reader = os::named_pipe(&path)?;
        let requests = File::options().write(true).open(path)?;
        let arguments = json!({ "folder": text::from_os(folder.path()) });
        let (pid, known_tests) =
            bridge.ask("fork_worker", folder.path(), arguments).map_err(io::Error::other)?;
        let origin = Origin::Fork { pid, known_tests, purpose };
        Ok(Self { requests, replies: BufReader::new(replies), origin, folder })
    }

    fn start(
        bridge: &Bridge,
        test: usize,
        tree: &ProcessTree,
        folder: TempDir,
    ) -> io::Result<Self> {
        let arguments = json!({ "test": test, "folder": text::from_os(folder.path()) });
        bridge.ask::<bool>("save_job", folder.path(), arguments).map_err(io::Error::other)?;
        let ((stdin, requests), (replies, stdout)) = (os::pipe()?, os::pipe()?);
        let child = tree.spawn(&Launch {
            program: &bridge.python,
            args: &[&bridge.python, &bridge.entry, folder.path()].map(text::from_os),
            environment: &os::own_environment(),
            folder: &std::env::current_dir()?,
            settings: &ProcessSettings::default(),
            streams: [&stdin, &stdout, &File::create(folder.path().join(LOG))?],
        })?;
        let origin = Origin::Started(child);
        Ok(Self { requests, replies: BufReader::new(replies), origin, folder })
    }

    /// Sends `request`, lets the format's code run as a part of `tree`, and gives what it comes to.
    pub fn exchange(
        &mut self,
        mut request: Value,
        bridge: &Bridge,
        tree: &ProcessTree,
    ) -> io::Result<Message> {
        // A tree that has been ended would end the worker before the format could clean up.
        let is_over = tree.is_cancelled() && request.get("answer").is_some();
        request["is_over"] = is_over.into();
        let pid = if let Origin::Fork { pid, .. } = self.origin { Some(pid) } else { None };
        let mut send = |group: Option<i32>| {
            request["group"] = group.into();
            // If the worker has died, reading says so.
            _ = self.requests.write_all(format!("{request}\n").as_bytes());
            self.receive(bridge)
        };
        match pid.filter(|_| !is_over) {
            Some(pid) => _ = tree.adopt(|group| send(Some(group)).map(|_| pid))?,
            None => _ = send(None)?,
        }
        self.receive(bridge)
    }

    /// Keeps the worker for another test if it can take one, and else sees it to its end.
    pub fn release(self, is_reusable: bool, bridge: &Bridge, tree: &ProcessTree) {
        match self.origin {
            Origin::Fork { .. } if is_reusable => lock(&bridge.idle_workers).push(self),
            Origin::Fork { .. } => {}
            Origin::Started(child) => {
                drop((self.requests, self.replies));
                _ = tree.supervise(child, Vec::new());
            }
        }
    }

    fn receive(&mut self, bridge: &Bridge) -> io::Result<Message> {
        let mut line = String::new();
        if self.replies.read_line(&mut line).is_err() || !line.ends_with('\n') {
            let last_words = std::fs::read(self.folder.path().join(LOG)).unwrap_or_default();
            return Err(io::Error::other(format!(
                "the test format's Python process ended without a result\n{}",
                text::decode(&last_words)
            )));
        }
        let Reply { printed, message } = serde_json::from_str(&line)?;
        bridge.diagnostics.relay(&text::encode(&printed));
        Ok(message)
    }
}
