//! What the internal shell keeps of a failure, so that it can be explained and repaired.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use filecheck::internals::Case;
use results::CommandResult;
use system::capture::Capture;
use system::{paths, text};

use super::plan::Plan;
use super::stage::Executed;

/// FileCheck's exit code.
const MISMATCH: i32 = 1;

/// The pipeline that ended a script.
#[derive(Debug, Default)]
pub struct FailedLine {
    pub line: Option<usize>,
    /// How many ran, this one included.
    pub pipelines: usize,
    /// Those that failed.
    pub commands: Vec<FailedCommand>,
}

/// A command of that pipeline.
#[derive(Debug)]
pub struct FailedCommand {
    /// Among the commands of its step.
    pub index: usize,
    /// If it is the built-in FileCheck, and its checks did not match.
    pub mismatch: Option<CheckCall>,
}

impl FailedCommand {
    /// Those of a pipeline's commands that failed. They are the last of their step's `recorded`
    /// commands, and one that printed nothing gains what it sent to FileCheck.
    pub(super) fn all_of(
        ran: Vec<Executed>,
        recorded: &mut [CommandResult],
        limit: usize,
    ) -> Vec<Self> {
        let first = recorded.len() - ran.len();
        let (mut failed, mut ran) = (Vec::new(), (first..).zip(ran).peekable());
        while let Some((index, executed)) = ran.next() {
            if executed.status == 0 {
                continue;
            }
            let reader = ran.peek().and_then(|(_, next)| next.check.as_ref());
            if let Some(check) = reader.filter(|_| !recorded[index].has_output()) {
                let mut piped = Capture::new(limit);
                piped.push(&check.input);
                recorded[index].piped_output = piped.text();
            }
            let mismatch = executed.check.filter(|check| check.status == MISMATCH);
            failed.push(Self { index, mismatch });
        }
        failed
    }
}

/// Enough to run a FileCheck call again.
#[derive(Debug)]
pub struct CheckCall {
    args: Vec<OsString>,
    folder: PathBuf,
    options: Option<OsString>,
    input: Vec<u8>,
    status: i32,
}

impl CheckCall {
    pub(super) fn new(plan: &Plan<'_>, folder: &Path, input: Vec<u8>, status: i32) -> Self {
        let args = plan.args.iter().map(|arg| text::to_os(arg)).collect();
        let options = plan.environment.get("FILECHECK_OPTS").map(|options| text::to_os(options));
        Self { args, folder: folder.to_owned(), options, input, status }
    }

    pub fn case<'a>(&'a self, cancel: &'a AtomicBool) -> Case<'a> {
        Case {
            args: &self.args,
            cwd: &self.folder,
            env_options: self.options.as_deref(),
            stdin: &self.input,
            cancel,
        }
    }
}

/// For each check file, an edited copy that FileCheck reads in its place.
#[derive(Debug, Default)]
pub struct Drafts(pub BTreeMap<PathBuf, PathBuf>);

impl Drafts {
    pub(super) fn redirect(&self, args: &mut [String], folder: &Path) {
        for arg in args.iter_mut().filter(|_| !self.0.is_empty()) {
            if let Some(draft) = self.0.get(&paths::real(&text::join(folder, arg))) {
                *arg = text::from_os(draft);
            }
        }
    }
}
