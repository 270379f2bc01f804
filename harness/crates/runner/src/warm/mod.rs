//! Starts each often-used tool once, and forks it for each command.
//!
//! Most of a short command's time goes to the loader and to static constructors. Whatever they may
//! have read is part of a server's identity, and in any doubt a command starts cold.

mod pool;
mod program;
mod server;

use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

pub use pool::Pool;
use pool::Visits;
pub use results::Starts;
use suite::config::Config;
use system::os::{Child, ForkServer, Launch, ProcessSettings, ProcessTree};
use system::text;

/// Starts the commands of one test.
pub struct Starter<'a> {
    /// None starts everything cold.
    pool: Option<&'a Pool>,
    config: &'a Config,
    visits: Mutex<Visits>,
    warm: AtomicU32,
    cold: AtomicU32,
}

impl<'a> Starter<'a> {
    pub fn new(pool: Option<&'a Pool>, config: &'a Config) -> Self {
        Self {
            pool,
            config,
            visits: Mutex::default(),
            warm: AtomicU32::new(0),
            cold: AtomicU32::new(0),
        }
    }

    pub fn spawn(&self, launch: &Launch<'_>, tree: &ProcessTree) -> io::Result<Child> {
        let forked = self.fork(launch, tree);
        (if forked.is_some() { &self.warm } else { &self.cold }).fetch_add(1, Relaxed);
        forked.map_or_else(|| tree.spawn(launch), Ok)
    }

    pub fn starts(&self) -> Starts {
        Starts { warm: self.warm.load(Relaxed), cold: self.cold.load(Relaxed) }
    }

    fn fork(&self, launch: &Launch<'_>, tree: &ProcessTree) -> Option<Child> {
        let pool = self.pool?;
        let name = text::from_os(launch.program.file_name()?);
        let is_in = |list: &[String]| list.iter().any(|entry| *entry == name || entry == "*");
        let steers_loader =
            |variable: &String| variable.starts_with("LD_") && variable != "LD_LIBRARY_PATH";
        // A server binds symbols at once, and would so refuse a plugin that leaves one undefined.
        let loads_plugin = |arg: &String| {
            arg.starts_with('-')
                && (arg.contains("plugin") || arg.trim_start_matches('-').starts_with("load"))
        };
        if is_in(&self.config.cold_tools)
            || *launch.settings != ProcessSettings::default()
            || launch.environment.keys().any(steers_loader)
            || launch.args.iter().any(loads_plugin)
            || !ForkServer::can_take(launch)
        {
            return None;
        }
        let mut visits = self.visits.lock().unwrap_or_else(PoisonError::into_inner);
        pool.fork(launch, tree, is_in(&self.config.warm_tools), &mut visits)
    }
}
