//! The run's servers, and when another one is worth starting.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use suite::diagnostics::Diagnostics;
use system::os::{self, Child, Environment, HugeCopies, Launch, ProcessTree};
use system::scratch::Scratch;

use super::program::{self, Kind};
use super::server::Server;

/// So many tests must have gone without a server before a tool gets one.
const WORTHWHILE: usize = 3;
const MAX_PER_TOOL: usize = 48;
/// Each holds about 5 MB of its own.
const MAX_SERVERS: usize = 256;
/// Each also holds one of rlit's descriptors, most of which the tests need.
const DESCRIPTORS_PER_SERVER: usize = 8;
/// Differs from test to test, and is only ever read by tests' own scripts.
const TEST_NAME_VARIABLE: &str = "LIT_CURRENT_TESTCASE";

pub struct Pool {
    scratch: Arc<Scratch>,
    diagnostics: Arc<Diagnostics>,
    library: OnceLock<Option<PathBuf>>,
    tools: Mutex<HashMap<Identity, Arc<Mutex<Tool>>>>,
    copies: HugeCopies,
    started: AtomicUsize,
    max_servers: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    program: PathBuf,
    name: String,
    environment: Environment,
    is_invited: bool,
}

#[derive(Default)]
struct Tool {
    servers: Vec<Arc<Server>>,
    /// How many tests have found no server for them since the last one was started.
    unserved: usize,
    kind: Option<Kind>,
    is_refused: bool,
}

/// What one test has had from the pool.
#[derive(Default)]
pub struct Visits {
    /// Forks of one server share its address layout. A test that runs a tool twice, to catch output
    /// that depends on addresses, must stay able to fail, so it never gets a server twice.
    servers: Vec<Arc<Server>>,
    unserved_by: Vec<Arc<Mutex<Tool>>>,
}

impl Pool {
    /// None on a system without warm starts.
    pub fn new(scratch: Arc<Scratch>, diagnostics: Arc<Diagnostics>) -> Option<Self> {
        let pool = Self {
            scratch,
            diagnostics,
            library: OnceLock::new(),
            tools: Mutex::default(),
            copies: HugeCopies::default(),
            started: AtomicUsize::new(0),
            max_servers: MAX_SERVERS.min(os::descriptor_limit() / DESCRIPTORS_PER_SERVER),
        };
        (!os::WARM_START_LIBRARY.is_empty()).then_some(pool)
    }

    pub(super) fn fork(
        &self,
        launch: &Launch<'_>,
        tree: &ProcessTree,
        is_invited: bool,
        visits: &mut Visits,
    ) -> Option<Child> {
        let mut environment = launch.environment.clone();
        environment.remove(TEST_NAME_VARIABLE);
        environment.remove(system::trouble::VARIABLE);
        let identity = Identity {
            program: launch.program.to_owned(),
            name: launch.args.first()?.clone(),
            environment,
            is_invited,
        };
        let tool = self.tool(&identity);
        let server = self.choose(&tool, &identity, visits)?;
        visits.servers.push(Arc::clone(&server));
        if !server.is_current() {
            *lock(&tool) = Tool::default();
            return None;
        }
        if server.is_shadowed(launch) {
            return None;
        }
        let forked = lock(&server.process).fork(launch, tree, &self.copies);
        forked
            .inspect_err(|_| lock(&tool).servers.retain(|other| !Arc::ptr_eq(other, &server)))
            .ok()
    }

    fn tool(&self, identity: &Identity) -> Arc<Mutex<Tool>> {
        const MAX_REMEMBERED: usize = 1024;
        let mut tools = lock(&self.tools);
        if let Some(tool) = tools.get(identity) {
            return Arc::clone(tool);
        }
        // A suite that runs a new program in each test must not fill memory with their names.
        if tools.len() >= MAX_REMEMBERED {
            tools.retain(|_, tool| lock(tool).kind.is_some());
        }
        Arc::clone(tools.entry(identity.clone()).or_default())
    }

    fn choose(
        &self,
        shared: &Arc<Mutex<Tool>>,
        identity: &Identity,
        visits: &mut Visits,
    ) -> Option<Arc<Server>> {
        let mut tool = lock(shared);
        let mut unvisited = tool
            .servers
            .iter()
            .filter(|server| !visits.servers.iter().any(|seen| Arc::ptr_eq(seen, server)));
        // The first ones are the likeliest to be in the processor's caches.
        if let Some(idle) = unvisited.clone().find(|server| server.process.try_lock().is_ok()) {
            return Some(Arc::clone(idle));
        }
        let busy = unvisited.next_back().cloned();
        if !visits.unserved_by.iter().any(|seen| Arc::ptr_eq(seen, shared)) {
            visits.unserved_by.push(Arc::clone(shared));
            tool.unserved += 1;
        }
        let has_room =
            tool.servers.len() < MAX_PER_TOOL && self.started.load(Relaxed) < self.max_servers;
        // For a tool that has proved itself, starting a server costs little more than the cold start that it saves.
        let is_wanted = tool.unserved >= WORTHWHILE || (busy.is_none() && !tool.servers.is_empty());
        if tool.is_refused || !is_wanted || !has_room {
            return busy;
        }
        tool.unserved = 0;
        let known_kind = tool.kind;
        drop(tool);
        let kind =
            known_kind.map_or_else(|| program::vet(&identity.program, identity.is_invited), Ok);
        let started = kind.map_err(str::to_owned).and_then(|kind| self.start(identity, kind));
        let mut tool = lock(shared);
        tool.kind = kind.ok();
        match started {
            Ok(server) => {
                let server = Arc::new(server?);
                tool.servers.push(Arc::clone(&server));
                Some(server)
            }
            Err(why) => {
                self.diagnostics
                    .debug(format_args!("{} starts cold: {why}", identity.program.display()));
                tool.is_refused = true;
                busy
            }
        }
    }

    fn start(&self, identity: &Identity, kind: Kind) -> Result<Option<Server>, String> {
        let library = self.library.get_or_init(|| {
            self.scratch.unpack("warm/librlit_warm.so", os::WARM_START_LIBRARY).ok()
        });
        let library = library.as_deref().ok_or("the preloaded library could not be unpacked")?;
        self.started.fetch_add(1, Relaxed);
        let tool = os::Command {
            program: &identity.program,
            // Harmless, should the library not load and `main` run after all.
            args: &[identity.name.clone(), "--version".to_owned()],
            environment: &identity.environment,
            folder: library.parent().unwrap_or(library),
        };
        Server::start(&tool, kind, library).map_err(|error| error.to_string())
    }

    pub fn shut_down(&self) {
        let tools = std::mem::take(&mut *lock(&self.tools));
        for tool in tools.values() {
            lock(tool)
                .servers
                .iter()
                .filter_map(|server| server.process.try_lock().ok())
                .for_each(|mut process| process.dismiss());
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
