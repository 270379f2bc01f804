//! The Python process of a run, or of one of its triples, and the line-by-line JSON that it speaks.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use system::scratch::Scratch;
use system::sync::lock;
use system::text;

use super::interpreter;
use super::worker::FormatWorker;
use crate::config::error::ConfigError;
use crate::config::settings::Settings;
use crate::diagnostics::{Diagnostics, Level};
use crate::triple::Triple;

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_bytes!(concat!("../../../python/", $name)).as_slice())),*]
    };
}

const FILES: &[(&str, &[u8])] = &embedded![
    "rlit_bridge/__init__.py",
    "rlit_bridge/__main__.py",
    "rlit_bridge/describe.py",
    "rlit_bridge/handover.py",
    "rlit_bridge/lit_package.py",
    "rlit_bridge/previews.py",
    "rlit_bridge/session.py",
    "rlit_bridge/target.py",
    "rlit_bridge/updaters.py",
    "rlit_bridge/wire.py",
    "rlit_bridge/worker.py",
    "stand_in/lit/__init__.py",
    "stand_in/lit/LitConfig.py",
    "stand_in/lit/TestingConfig.py",
    "stand_in/lit/formats.py",
    "stand_in/lit/util.py",
];

/// How long a Python that has closed its pipes may take to end.
const EXIT_GRACE: Duration = Duration::from_secs(10);

/// A running Python, which answers one request at a time.
#[derive(Debug)]
pub struct Bridge {
    pub(super) python: PathBuf,
    pub(super) entry: PathBuf,
    pub(super) scratch: Arc<Scratch>,
    pub(super) diagnostics: Arc<Diagnostics>,
    pub(super) idle_workers: Mutex<Vec<FormatWorker>>,
    process: Mutex<(Child, BufReader<ChildStdout>)>,
}

#[derive(Deserialize)]
struct Reply<Answer> {
    /// What the config wrote to standard output.
    printed: String,
    warnings: usize,
    errors: usize,
    exit: Option<u8>,
    error: Option<String>,
    answer: Option<Answer>,
}

impl Bridge {
    /// Starts the Python that suits `config_file`. With a `triple`, configs see that as their target.
    pub fn start(
        config_file: &Path,
        triple: Option<&Triple>,
        settings: &Settings,
        diagnostics: &Arc<Diagnostics>,
        scratch: &Arc<Scratch>,
    ) -> Result<Arc<Self>, ConfigError> {
        let failure = |cause: String| ConfigError::Python { file: config_file.to_owned(), cause };
        let found = interpreter::find(config_file, settings).ok_or_else(|| {
            failure(
                "this config needs Python 3: put python3 on PATH, or name it with --python"
                    .to_owned(),
            )
        })?;
        for (name, contents) in FILES {
            let unpacked = scratch.unpack(&format!("python/{name}"), contents);
            unpacked
                .map_err(|error| failure(format!("cannot unpack the Python bridge: {error}")))?;
        }
        let entry = scratch.path().join("python/rlit_bridge/__main__.py");
        let mut child = system::os::std_command(&found.python)
            .arg(&entry)
            // Configs are UTF-8 whatever the locale is.
            .env("RLIT_OUTER_PYTHONUTF8", std::env::var_os("PYTHONUTF8").unwrap_or_default())
            .env("PYTHONUTF8", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| {
                failure(format!("cannot start {}: {}", found.python.display(), text::cause(&error)))
            })?;
        let replies = BufReader::new(
            child.stdout.take().ok_or_else(|| failure("Python has no output".to_owned()))?,
        );
        let bridge = Self {
            python: found.python,
            entry,
            scratch: Arc::clone(scratch),
            diagnostics: Arc::clone(diagnostics),
            idle_workers: Mutex::default(),
            process: Mutex::new((child, replies)),
        };
        let mut described = json!(settings);
        described["base_environment"] = json!(settings.base_environment());
        let start = json!({
            "settings": described,
            // The configs have given their notes once already.
            "level": if triple.is_some() { diagnostics.level.min(Level::Warning) } else { diagnostics.level },
            "triple": triple.map(Triple::as_str),
            "debug": diagnostics.debug,
            "launcher": found.launcher.map(text::from_os),
        });
        bridge.ask::<bool>("start", config_file, start)?;
        Ok(Arc::new(bridge))
    }

    /// Calls a method of the bridge's `Session`. `subject` is the file to blame if Python dies.
    pub fn ask<Answer: DeserializeOwned>(
        &self,
        method: &str,
        subject: &Path,
        arguments: Value,
    ) -> Result<Answer, ConfigError> {
        let failure = |cause: String| ConfigError::Python { file: subject.to_owned(), cause };
        let (child, replies) = &mut *lock(&self.process);
        let request = format!("{}\n", json!([method, arguments]));
        let mut line = String::new();
        let sent = child
            .stdin
            .as_mut()
            .is_some_and(|requests| requests.write_all(request.as_bytes()).is_ok());
        if !sent || replies.read_line(&mut line).is_err() || !line.ends_with('\n') {
            child.stdin = None;
            let how =
                end(child).map_or_else(|error| text::cause(&error), |status| status.to_string());
            return Err(failure(format!("{} ended unexpectedly ({how})", self.python.display())));
        }
        let reply: Reply<Answer> = serde_json::from_str(&line)
            .map_err(|error| failure(format!("unusable value in the config: {error}")))?;
        self.diagnostics.relay(&text::encode(&reply.printed));
        self.diagnostics.count(reply.warnings, reply.errors);
        match reply {
            Reply { exit: Some(code), .. } => Err(ConfigError::Exit(code)),
            Reply { answer: Some(answer), .. } => Ok(answer),
            Reply { error, .. } => Err(failure(error.unwrap_or_default())),
        }
    }

    /// Python stays until the run is over, since configs clean up in exit handlers.
    pub fn shut_down(&self) {
        lock(&self.idle_workers).clear();
        // A worker that is stuck in a request holds the lock; Python then ends with rlit's pipes.
        let Ok(mut process) = self.process.try_lock() else { return };
        let (child, replies) = &mut *process;
        child.stdin = None;
        let mut last_words = String::new();
        if replies.read_line(&mut last_words).is_ok()
            && let Ok(reply) = serde_json::from_str::<Reply<bool>>(&last_words)
        {
            self.diagnostics.relay(&text::encode(&reply.printed));
        }
        _ = child.kill();
        _ = child.wait();
    }
}

fn end(child: &mut Child) -> io::Result<std::process::ExitStatus> {
    let asked = Instant::now();
    while child.try_wait()?.is_none() && asked.elapsed() < EXIT_GRACE {
        std::thread::sleep(Duration::from_millis(10));
    }
    _ = child.kill();
    child.wait()
}
