//! Tracing on Linux 5.19 and later, on x86-64.
//!
//! The observed work runs on a new thread with a seccomp filter, which its threads and processes
//! inherit. Each of their calls that names a path waits until the first thread has noted it. So
//! the built-in tools are observed in the same way as programs, static ones included.

mod calls;
mod listener;
mod notice;
mod observer;
mod pages;
mod program;
mod resolve;
mod single_pages;
mod supervisor;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread;

pub use notice::is_enabled;
pub(crate) use notice::{fork_servers, unobserved};
pub use resolve::look_at;

use super::Trace;
pub use crate::fork_server::FileStamp;
use crate::os::ProcessTree;
use crate::sync::lock;
use listener::Listener;
use notice::Notice;
use supervisor::Supervisor;

/// That of the threads whose work is observed.
const STACK_SIZE: usize = 8 << 20;

/// What a traced process can learn of the machine and the user, though from no file of theirs.
pub fn surroundings() -> String {
    // SAFETY: these have no precondition.
    let user = unsafe { (libc::geteuid(), libc::getegid()) };
    let lines_of = |file, names: &[&str]| {
        let lines = BufReader::new(File::open(file).ok()?).lines().map_while(Result::ok);
        let first_entry = lines.take_while(|line| !line.is_empty());
        Some(Vec::from_iter(first_entry.filter(|line| names.iter().any(|it| line.starts_with(it)))))
    };
    let facts = [
        lines_of("/proc/version", &[""]),
        lines_of("/proc/cpuinfo", &["model name", "flags"]),
        lines_of("/proc/self/status", &["Umask", "Groups"]),
        lines_of("/proc/self/limits", &["Max stack", "Max address", "Max file size", "Max data"]),
    ];
    format!("{user:?} {facts:?}")
}

pub struct Tracer {
    sees_single_pages: bool,
    /// Those that fork servers or leftover processes still need.
    lingering: Mutex<Vec<Weak<Listener>>>,
}

impl Tracer {
    /// Fails if this kernel or container does not allow tracing.
    pub fn new() -> io::Result<Self> {
        // SAFETY: these only tune malloc. When it trims a heap it opens a file while it holds a
        // lock, which the thread that has to answer that call may need.
        unsafe {
            libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        }
        notice::set_enabled(true);
        let sees_single_pages = single_pages::is_available();
        let tracer = Self { sees_single_pages, lingering: Mutex::default() };
        tracer
            .observe(&ProcessTree::default(), || ())
            .inspect_err(|_| notice::set_enabled(false))?;
        Ok(tracer)
    }

    /// If not, each touch of a program's page counts for at least 64 KiB around it.
    pub fn sees_single_pages(&self) -> bool {
        self.sees_single_pages
    }

    /// Runs `work`, which starts its processes in `tree`. After an error it has not run.
    pub fn observe<T: Send>(
        &self,
        tree: &ProcessTree,
        work: impl FnOnce() -> T + Send,
    ) -> io::Result<(T, Trace)> {
        let group = tree.group()?.ok_or(io::ErrorKind::Unsupported)?;
        let (sender, receiver) = mpsc::channel();
        let observed = move || {
            let listener = Listener::install();
            let is_installed = listener.is_ok();
            _ = sender.send(listener);
            is_installed.then(|| {
                let _last = Notice::Done.on_drop();
                work()
            })
        };
        thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_SIZE);
            let thread = builder.spawn_scoped(scope, observed)?;
            let listener = Arc::new(receiver.recv().map_err(io::Error::other)??);
            let mut supervisor = Supervisor::new(Arc::clone(&listener), self.sees_single_pages);
            let trace = supervisor.serve_test(group);
            let result = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            if listener.is_in_use() {
                let mut lingering = lock(&self.lingering);
                lingering.retain(|listener| listener.strong_count() > 0);
                lingering.push(Arc::downgrade(&listener));
                if thread::Builder::new().spawn(move || supervisor.serve_the_rest()).is_err() {
                    listener.leave_to_a_process();
                }
            }
            Ok((result.ok_or(io::ErrorKind::Unsupported)?, trace))
        })
    }
}

impl Drop for Tracer {
    /// With nobody to answer, a daemon that a test has started could open no more files.
    fn drop(&mut self) {
        let lingering = lock(&self.lingering);
        let in_use = lingering.iter().filter_map(Weak::upgrade).filter(|it| it.is_in_use());
        in_use.for_each(|listener| listener.leave_to_a_process());
    }
}
