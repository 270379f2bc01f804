//! Chooses a warm or a cold start for each command of a test.

use std::io;
use std::sync::{Mutex, PoisonError};

use results::Starts;
use suite::config::Config;
use system::fork_server::{ForkServer, PythonCommand};
use system::os::{Child, Launch, ProcessTree};
use system::sync::lock;
use system::{text, trace};

use super::blame::Programs;
use super::pool::Pool;
use super::python::PythonVisits;
use super::tool::Visits;

/// Starts the commands of one run of one test.
pub struct Starter<'a> {
    /// None starts everything cold.
    pool: Option<&'a Pool>,
    config: &'a Config,
    kept_cold: Programs,
    visits: Mutex<Visits>,
    python_visits: Mutex<PythonVisits>,
    started: Mutex<(Starts, Programs)>,
}

impl<'a> Starter<'a> {
    pub fn new(pool: Option<&'a Pool>, config: &'a Config) -> Self {
        let (kept_cold, visits, python_visits, started) = Default::default();
        Self { pool, config, kept_cold, visits, python_visits, started }
    }

    /// Starts these tools cold, whatever the pool has.
    pub fn keeping_cold(self, kept_cold: Programs) -> Self {
        Self { kept_cold, ..self }
    }

    /// Forks the command from a server if that is safe, and else starts it as usual.
    pub fn spawn(&self, launch: &Launch<'_>, tree: &ProcessTree) -> io::Result<Child> {
        self.start_warm(launch, tree).map_or_else(|| tree.spawn(launch), Ok)
    }

    /// None if the caller is to start the command cold.
    pub fn start_warm(&self, launch: &Launch<'_>, tree: &ProcessTree) -> Option<Child> {
        if let Some(child) = self.fork(launch, tree) {
            let (starts, programs) = &mut *lock(&self.started);
            starts.warm += 1;
            programs.insert(launch.program.to_owned());
            return Some(child);
        }
        lock(&self.started).0.cold += 1;
        // As in `cp new tool`, which fails while a server has the tool's file in use.
        if let (Some(pool), [_, .., last]) = (self.pool, launch.args) {
            pool.release_file(&text::join(launch.folder, last));
        }
        None
    }

    pub fn may_start_warm(&self) -> bool {
        self.pool.is_some()
    }

    pub fn has_started_warm(&self) -> bool {
        lock(&self.started).0.warm > 0
    }

    /// How many commands started in each way, and which tools started warm.
    pub fn finish(self) -> (Starts, Programs) {
        self.started.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn fork(&self, launch: &Launch<'_>, tree: &ProcessTree) -> Option<Child> {
        let pool = self.pool?;
        if self.kept_cold.contains(launch.program) || !ForkServer::can_take(launch) {
            return None;
        }
        // A traced test would not be seen to depend on what a Python server has imported.
        let python = if trace::is_enabled() { None } else { PythonCommand::of(launch) };
        let mut names = vec![text::from_os(launch.program.file_name()?), "*".to_owned()];
        if let Some(python) = python.as_ref().filter(|it| it.interpreter == launch.program) {
            names.extend([python.script_name(), "python".to_owned()]);
        }
        let is_in = |list: &[String]| list.iter().any(|entry| names.contains(entry));
        if is_in(&self.config.cold_tools) {
            return None;
        }
        let is_invited = is_in(&self.config.warm_tools) || is_in(&pool.invited);
        match python {
            Some(python) => {
                pool.fork_python(&python, launch, tree, is_invited, &self.python_visits)
            }
            None => pool.fork(launch, tree, is_invited, &mut lock(&self.visits)),
        }
    }
}
