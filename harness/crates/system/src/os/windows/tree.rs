//! The processes of one test: starting them, seeing them to their end, and ending all of them.

use std::fs::File;
use std::io;
use std::os::windows::process::CommandExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use super::KILLED;
use super::command::command;
use super::job::Job;
use crate::os::{Ended, Incident, LEAK_GRACE, Launch, Output};
use crate::sync::lock;

#[must_use = "a child is waited for by `supervise`"]
pub struct Child {
    process: std::process::Child,
    job: Arc<Job>,
    /// Stands for `/dev/null` in the arguments.
    _null_files: Vec<tempfile::TempPath>,
}

/// A worker keeps one tree, and uses it for one test after another.
#[derive(Default)]
pub struct ProcessTree {
    cancelled: AtomicBool,
    /// A job that only this list refers to is what a finished command has left.
    jobs: Mutex<Vec<Arc<Job>>>,
}

impl ProcessTree {
    pub fn spawn(&self, launch: &Launch<'_>) -> io::Result<Child> {
        // Programs rename over their output, which `NUL` does not allow.
        let (mut args, mut null_files) = (launch.args.to_vec(), Vec::new());
        for arg in args.iter_mut().filter(|arg| arg.contains("/dev/null")) {
            let file = tempfile::NamedTempFile::new()?.into_temp_path();
            *arg = arg.replace("/dev/null", &file.to_string_lossy());
            null_files.push(file);
        }
        let [stdin, stdout, stderr] = launch.streams;
        let mut process = command(launch.program, &args, launch.environment)?
            .current_dir(launch.folder)
            .stdin(stdin.try_clone()?)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            // In its own group, a command is not sent the Ctrl-C that would make it seem to fail.
            .creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP)
            .spawn()?;
        let job = Arc::new(Job::around(&process).inspect_err(|_| _ = process.kill())?);
        let mut jobs = self.jobs();
        jobs.retain(|job| Arc::strong_count(job) > 1 || !job.is_empty());
        jobs.push(Arc::clone(&job));
        if self.is_cancelled() {
            job.end();
        }
        Ok(Child { process, job, _null_files: null_files })
    }

    /// Only a fork needs this.
    pub fn adopt(&self, _: impl FnOnce(i32) -> io::Result<i32>) -> io::Result<i32> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Copies `outputs` until the process has ended and nothing can write to them.
    pub fn supervise(&self, mut child: Child, outputs: Vec<Output<'_>>) -> io::Result<Ended> {
        std::thread::scope(|scope| {
            let (copying, all_copied) = mpsc::channel::<()>();
            let start_copying = |mut output: Output<'_>, _copying| {
                let mut buffer = vec![0; 32 * 1024];
                while output.pump(&mut buffer).unwrap_or(false) {}
            };
            for output in outputs {
                let copying = copying.clone();
                std::thread::Builder::new()
                    .spawn_scoped(scope, move || start_copying(output, copying))
                    .inspect_err(|_| child.job.end())?;
            }
            drop(copying);
            let status =
                child.process.wait().inspect_err(|_| child.job.end())?.code().unwrap_or(KILLED);
            let is_held = all_copied.recv_timeout(LEAK_GRACE) == Err(RecvTimeoutError::Timeout);
            if is_held {
                child.job.end();
            }
            Ok(Ended { status, incident: is_held.then_some(Incident::ChildHeldOutput) })
        })
    }

    /// Makes sure that the reader of a pipe sees its end, now that the command that wrote to it has
    /// ended. Windows does not say who holds a pipe, so whatever is left is suspect until the reader is done.
    pub fn release(&self, _: &File, is_read_to_end: &AtomicBool) -> io::Result<Option<Incident>> {
        let is_left = |job: &&Arc<Job>| Arc::strong_count(job) == 1 && !job.is_empty();
        let started = Instant::now();
        while !is_read_to_end.load(SeqCst) && self.jobs().iter().any(|job| is_left(&job)) {
            if started.elapsed() >= LEAK_GRACE {
                self.jobs().iter().filter(is_left).for_each(|job| job.end());
                return Ok(Some(Incident::ChildHeldOutput));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(None)
    }

    /// Ends every process that the test has now or starts later.
    pub fn cancel(&self) {
        self.cancelled.store(true, SeqCst);
        self.end_running();
    }

    /// Ends every process that the test has now.
    pub fn end_running(&self) {
        self.jobs().iter().for_each(|job| job.end());
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(SeqCst)
    }

    pub fn cancel_flag(&self) -> &AtomicBool {
        &self.cancelled
    }

    /// Ends what the test has left running, and makes the tree ready for the next one.
    pub fn clear(&self) {
        self.jobs().drain(..).for_each(|job| job.end());
        self.cancelled.store(false, SeqCst);
    }

    fn jobs(&self) -> MutexGuard<'_, Vec<Arc<Job>>> {
        lock(&self.jobs)
    }
}
