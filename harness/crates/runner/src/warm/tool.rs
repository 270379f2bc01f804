//! One tool's servers, and when it is worth tracing the tool or starting another.

use std::sync::{Arc, Mutex};

use system::fork_server::{self, Fit, ForkServer, Refusal, Startup};
use system::os::{Launch, ProcessTree};
use system::sync::lock;

use super::progress::Progress;

/// So many tests must have gone without a server before a tool gets one.
const WORTHWHILE: usize = 3;
/// Tracing costs about three cold starts, and a server one more. So many tests must be likely to
/// use one of LLVM's tools in the rest of the run.
const REPAYING_TESTS: usize = 6;
/// Few tests run a tool more often than this, and a server that forks once costs half as much again
/// as a cold start. So in a short run, a further server waits for the second test that needs it.
const USUAL_SERVERS: usize = 2;
/// A run is short when fewer tests are left.
const SHORT_RUN: usize = 200;
const MAX_SERVERS: usize = 48;
/// A tool whose files change this often is left cold.
const MAX_TRACES: usize = 8;

/// A program's file, with one environment.
#[derive(Default)]
pub struct Tool(Mutex<State>);

#[derive(Default)]
struct State {
    startup: Option<Arc<Startup>>,
    /// It is being traced, or starts cold for good.
    is_unavailable: bool,
    traces: usize,
    servers: Vec<Arc<ForkServer>>,
    /// How many tests have found no server for them since the last one was started.
    unserved: usize,
    /// How many tests have run the tool once, how many twice, and so on.
    tests_by_use: Vec<usize>,
}

/// What one run of a test has had from the pool.
#[derive(Default)]
pub struct Visits {
    /// Forks of one server share its address layout. A test that runs a tool twice, to catch output
    /// that depends on addresses, must stay able to fail, so it never gets a server twice.
    servers: Vec<Arc<ForkServer>>,
    unserved_by: Vec<Arc<Tool>>,
    /// An entry for each command that a server could have taken.
    used: Vec<Arc<Tool>>,
}

/// A command that wants a server.
pub struct Request<'a> {
    pub launch: &'a Launch<'a>,
    pub tree: &'a ProcessTree,
    /// The suite asks for warm starts of this tool, although it may not be LLVM's.
    pub is_invited: bool,
    pub visits: &'a mut Visits,
    /// Whether the run may have one more server.
    pub has_room: &'a dyn Fn() -> bool,
    pub progress: &'a Progress,
}

impl Tool {
    /// None if this command starts cold. An error says why all the tool's commands do from now on.
    pub fn serve(
        self: &Arc<Self>,
        request: &mut Request<'_>,
    ) -> Result<Option<Arc<ForkServer>>, Refusal> {
        let Some(startup) = self.startup(request)? else { return Ok(None) };
        if !self.fits(&startup, request.launch) {
            return Ok(None);
        }
        let server = self.choose(&startup, request)?;
        request.visits.servers.extend(server.clone());
        Ok(server)
    }

    /// Whether it has been traced, and so is worth remembering.
    pub fn is_traced(&self) -> bool {
        lock(&self.0).startup.is_some()
    }

    pub fn server_count(&self) -> usize {
        lock(&self.0).servers.len()
    }

    /// Takes its servers away, for the caller to end.
    pub fn take_servers(&self) -> Vec<Arc<ForkServer>> {
        std::mem::take(&mut lock(&self.0).servers)
    }

    /// Forgets a server that does not answer.
    pub fn remove(&self, server: &Arc<ForkServer>) {
        lock(&self.0).servers.retain(|other| !Arc::ptr_eq(other, server));
    }

    /// Traces the tool once enough tests have used it.
    fn startup(
        self: &Arc<Self>,
        request: &mut Request<'_>,
    ) -> Result<Option<Arc<Startup>>, Refusal> {
        let mut state = lock(&self.0);
        if state.is_unavailable {
            return Ok(None);
        } else if state.startup.is_some() {
            return Ok(state.startup.clone());
        }
        state.unserved += usize::from(request.visits.is_first_miss(self));
        let will_repay = request.progress.expected(state.unserved) >= REPAYING_TESTS;
        let is_first_tool = request.progress.is_beginning_of_long_run() && will_repay;
        if !(is_first_tool || state.unserved >= WORTHWHILE && (request.is_invited || will_repay)) {
            return Ok(None);
        }
        (state.is_unavailable, state.traces) = (true, state.traces + 1);
        let traces = state.traces;
        drop(state);

        if !request.is_invited && !fork_server::is_llvm_tool(request.launch.program) {
            return Ok(None);
        } else if traces > MAX_TRACES {
            return Err(Refusal::Unsettled);
        }
        let startup = match Startup::trace(request.launch, request.tree) {
            Ok(startup) => Some(Arc::new(startup)),
            Err(Refusal::Unsettled) => None,
            Err(_) if request.tree.is_cancelled() || !request.launch.folder.is_dir() => None,
            Err(refusal) => return Err(refusal),
        };
        *lock(&self.0) = State { startup: startup.clone(), traces, ..State::default() };
        Ok(startup)
    }

    /// Forgets the trace and the servers if a file that they depend on has changed.
    fn fits(&self, startup: &Arc<Startup>, launch: &Launch<'_>) -> bool {
        let fit = startup.fit(launch);
        let mut state = lock(&self.0);
        if fit == Fit::Outdated && state.has(startup) {
            let outdated = std::mem::take(&mut state.servers);
            *state = State { traces: state.traces, ..State::default() };
            ForkServer::end_all(outdated.iter().map(|server| &**server));
        }
        fit == Fit::Same
    }

    /// An idle server that the test has not had, or else a new or a busy one.
    fn choose(
        self: &Arc<Self>,
        startup: &Arc<Startup>,
        request: &mut Request<'_>,
    ) -> Result<Option<Arc<ForkServer>>, Refusal> {
        let mut state = lock(&self.0);
        let earlier_uses = request.visits.count_use(self);
        let is_rare = state.count_use(earlier_uses) == 1
            && earlier_uses >= USUAL_SERVERS
            && request.progress.remaining() < SHORT_RUN
            && !request.is_invited;
        let had = &request.visits.servers;
        let is_new = |server: &&Arc<_>| !had.iter().any(|other| Arc::ptr_eq(other, server));
        let mut unvisited = state.servers.iter().filter(is_new);
        // The first ones are the likeliest to be in the processor's caches.
        if let Some(idle) = unvisited.clone().find(|server| server.is_idle()) {
            return Ok(Some(Arc::clone(idle)));
        }
        let busy = unvisited.next_back().cloned();
        state.unserved += usize::from(request.visits.is_first_miss(self));
        // Starting a server costs little more than the cold start that it saves.
        if (busy.is_some() && state.unserved < WORTHWHILE)
            || is_rare
            || state.servers.len() >= MAX_SERVERS
        {
            return Ok(busy);
        }
        state.unserved = 0;
        drop(state);
        if !(request.has_room)() {
            return Ok(busy);
        }

        let started = ForkServer::start(request.launch);
        // A file may have changed while the server was loading it.
        if !self.fits(startup, request.launch) {
            return Ok(None);
        }
        let mut state = lock(&self.0);
        let server = Arc::new(started.inspect_err(|_| state.is_unavailable = true)?);
        if state.has(startup) {
            state.servers.push(Arc::clone(&server));
        }
        Ok(Some(server))
    }
}

impl State {
    /// Notes that a test runs the tool after so many earlier uses. Gives how many tests have done so.
    fn count_use(&mut self, earlier_uses: usize) -> usize {
        let index = earlier_uses.min(MAX_SERVERS);
        self.tests_by_use.resize(self.tests_by_use.len().max(index + 1), 0);
        self.tests_by_use[index] += 1;
        self.tests_by_use[index]
    }

    fn has(&self, startup: &Arc<Startup>) -> bool {
        self.startup.as_ref().is_some_and(|own| Arc::ptr_eq(own, startup))
    }
}

impl Visits {
    /// Notes that the test runs this tool. Gives how often it has before, up to `MAX_SERVERS`.
    fn count_use(&mut self, tool: &Arc<Tool>) -> usize {
        let earlier = self.used.iter().filter(|other| Arc::ptr_eq(other, tool)).count();
        self.used.extend((earlier < MAX_SERVERS).then(|| Arc::clone(tool)));
        earlier
    }

    /// Notes that the test has found no server of this tool. False if that was noted before.
    fn is_first_miss(&mut self, tool: &Arc<Tool>) -> bool {
        let is_first = !self.unserved_by.iter().any(|other| Arc::ptr_eq(other, tool));
        if is_first {
            self.unserved_by.push(Arc::clone(tool));
        }
        is_first
    }
}
