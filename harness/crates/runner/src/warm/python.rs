//! The Python servers of a run, and when it is worth starting another.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use system::descriptors;
use system::fork_server::{Fit, PythonCommand, PythonRefusal, PythonServer, PythonStart, Refusal};
use system::os::{Child, Launch, ProcessTree};
use system::sync::lock;
use system::text;

/// So many tests must have begun with some imports before these get a server.
pub(super) const WORTHWHILE: usize = 3;
/// Beyond this, the one that has waited longest is ended.
const MAX_SERVERS: usize = 64;
/// With the same imports. A test gets each only once, so this many of its commands can be warm.
const MAX_COPIES: usize = 16;
/// Scripts whose files change this often are left cold.
const MAX_OUTDATED: usize = 32;
/// A suite with a new environment or new imports in each test must not fill memory.
const MAX_REMEMBERED: usize = 4096;

type Imports = Vec<String>;

#[derive(Default)]
pub struct PythonPool(Mutex<State>);

#[derive(Default)]
struct State {
    families: HashMap<PythonStart, Family>,
    /// The one that has forked last is at the end.
    servers: Vec<Arc<Server>>,
}

/// The scripts that have one `PythonStart`.
#[derive(Default)]
struct Family {
    /// How many tests have run a script that begins with these imports.
    demand: BTreeMap<Imports, usize>,
    /// A script that begins with one of these starts cold.
    refused: Vec<Imports>,
    /// The imports of the servers that are being started.
    starting: Vec<Imports>,
    outdated: usize,
}

struct Server {
    start: PythonStart,
    imports: Imports,
    process: PythonServer,
}

/// What one run of a test has had from the pool.
#[derive(Default)]
pub struct PythonVisits {
    /// Forks of one server share its seed for hashes. A test that runs a tool twice, to catch output
    /// that depends on the order of a set, must stay able to fail, so it never gets a server twice.
    servers: Vec<Arc<Server>>,
    demanded: Vec<Imports>,
}

/// A command that wants a server.
pub struct PythonRequest<'a> {
    pub command: &'a PythonCommand,
    pub start: PythonStart,
    pub launch: &'a Launch<'a>,
    pub tree: &'a ProcessTree,
    /// The commands of a pipeline start side by side, so it is locked only briefly.
    pub visits: &'a Mutex<PythonVisits>,
}

impl PythonPool {
    /// None if this command starts cold. An error says why all that begin like it do from now on.
    pub fn fork(&self, request: &PythonRequest<'_>) -> Result<Option<Child>, String> {
        let Some(wanted) = self.note_demand(request) else { return Ok(None) };
        let server = match self.choose(request, wanted.len())? {
            Some(server) => Some(server),
            None => match self.start(request, wanted)? {
                None => self.choose(request, 0)?,
                started => started,
            },
        };
        let Some(server) = server else { return Ok(None) };
        let forked = server.process.fork(request.command, request.launch, request.tree);
        let servers = &mut lock(&self.0).servers;
        let kept = servers.extract_if(.., |other| Arc::ptr_eq(other, &server)).next();
        servers.extend(kept.filter(|_| forked.is_ok()));
        Ok(forked.ok())
    }

    /// Ends every server that no test is using.
    pub fn end_servers(&self) {
        drop(std::mem::take(&mut lock(&self.0).servers));
    }

    /// Gives the longest start of the command's imports that is worth a server.
    fn note_demand<'a>(&self, request: &PythonRequest<'a>) -> Option<&'a [String]> {
        let (imports, mut state) = (&request.command.imports, lock(&self.0));
        if state.families.len() >= MAX_REMEMBERED && !state.families.contains_key(&request.start) {
            return None;
        }
        let family = state.families.entry(request.start.clone()).or_default();
        if family.refused.iter().any(|refused| imports.starts_with(refused)) {
            return None;
        }
        let demanded = &mut lock(request.visits).demanded;
        // The script's folder tells apart most of a test's tools that have the same imports.
        let key = [&[text::from_os(request.command.script.parent()?)][..], imports].concat();
        let mut wanted = None;
        for start in (0..=imports.len()).map(|length| &imports[..length]) {
            if family.demand.len() >= MAX_REMEMBERED && !family.demand.contains_key(start) {
                break;
            }
            let tests = family.demand.entry(start.to_vec()).or_default();
            *tests += usize::from(!demanded.iter().any(|it| it.starts_with(&key[..=start.len()])));
            wanted = (*tests >= WORTHWHILE).then_some(start).or(wanted);
        }
        demanded.push(key);
        wanted
    }

    /// The server that has run most of the command's imports, and at least `least` of them.
    fn choose(
        &self,
        request: &PythonRequest<'_>,
        least: usize,
    ) -> Result<Option<Arc<Server>>, String> {
        let is_suitable = |server: &&Arc<Server>| {
            server.imports.len() >= least
                && request.command.imports.starts_with(&server.imports)
                && server.start == request.start
        };
        let mut suitable: Vec<_> =
            lock(&self.0).servers.iter().filter(is_suitable).cloned().collect();
        suitable.sort_by_key(|server| server.imports.len());
        for server in suitable.into_iter().rev() {
            if lock(request.visits).visit(&server) && self.fits(&server, request)? {
                return Ok(Some(server));
            }
        }
        Ok(None)
    }

    /// Forgets a server whose files have changed.
    fn fits(&self, server: &Arc<Server>, request: &PythonRequest<'_>) -> Result<bool, String> {
        let fit = server.process.fit(request.command, request.launch.folder);
        if fit == Fit::Outdated {
            lock(&self.0).servers.retain(|other| !Arc::ptr_eq(other, server));
            self.count_outdated(&server.start, &server.imports)?;
        }
        Ok(fit == Fit::Same)
    }

    /// Starting a server costs little more than the cold start that it saves.
    fn start(
        &self,
        request: &PythonRequest<'_>,
        imports: &[String],
    ) -> Result<Option<Arc<Server>>, String> {
        let PythonRequest { command, start, launch, tree, visits } = request;
        let is_copy = |server: &&Arc<Server>| server.imports == imports && server.start == *start;
        let copies = lock(&self.0).servers.iter().filter(is_copy).count();
        let has_room = self.with_family(start, |family| {
            let has_room =
                copies + family.starting.iter().filter(|it| *it == imports).count() < MAX_COPIES;
            family.starting.extend(has_room.then(|| imports.to_vec()));
            has_room
        });
        if !has_room {
            return Ok(None);
        }
        let script: PathBuf = text::to_path(&command.args[command.script_position]);
        let started = PythonServer::start(start, imports, &script, launch.folder, tree);
        self.with_family(start, |family| family.starting.extract_if(.., |it| it == imports).next());
        let process = match started {
            Ok(process) => process,
            // The test's other commands, or its time limit, have ended the server.
            Err(PythonRefusal { cause: Refusal::Unsettled | Refusal::Ended, .. }) => {
                return self.count_outdated(start, imports).map(|()| None);
            }
            Err(_) if tree.is_cancelled() || !launch.folder.is_dir() => return Ok(None),
            Err(refusal) => {
                let refused = imports[..refusal.statement.map_or(0, |last| last + 1)].to_vec();
                self.with_family(start, |family| family.refused.push(refused));
                return Err(refusal.to_string());
            }
        };
        let server = Arc::new(Server { start: start.clone(), imports: imports.to_vec(), process });
        lock(visits).visit(&server);
        let mut state = lock(&self.0);
        state.servers.push(Arc::clone(&server));
        let is_over_limit = state.servers.len() > MAX_SERVERS.min(descriptors::for_servers() / 2);
        let ended = is_over_limit.then(|| state.servers.remove(0));
        drop((state, ended));
        // A file may have changed while the server was reading it.
        Ok(self.fits(&server, request)?.then_some(server))
    }

    fn count_outdated(&self, start: &PythonStart, imports: &[String]) -> Result<(), String> {
        self.with_family(start, |family| {
            family.outdated += 1;
            if family.outdated <= MAX_OUTDATED {
                return Ok(());
            }
            family.refused.push(imports.to_vec());
            Err(Refusal::Unsettled.to_string())
        })
    }

    fn with_family<T>(&self, start: &PythonStart, act: impl FnOnce(&mut Family) -> T) -> T {
        act(lock(&self.0).families.entry(start.clone()).or_default())
    }
}

impl PythonVisits {
    /// False if the test has had this server before.
    fn visit(&mut self, server: &Arc<Server>) -> bool {
        let is_new = !self.servers.iter().any(|other| Arc::ptr_eq(other, server));
        self.servers.extend(is_new.then(|| Arc::clone(server)));
        is_new
    }
}
