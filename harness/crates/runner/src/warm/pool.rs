//! The tools of a run, and which of them start cold for good.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use system::fork_server::{self, ForkServer, HugeCopies, PythonCommand, PythonStart};
use system::os::{Child, Environment, Launch, ProcessTree};
use system::sync::lock;
use system::{descriptors, paths, text};

use super::hint::ColdStarts;
use super::progress::Progress;
use super::python::{PythonPool, PythonRequest, PythonVisits};
use super::tool::{Request, Tool, Visits};

/// Each holds about 5 MB of its own, and one of rlit's descriptors.
const MAX_SERVERS: usize = 256;
/// A suite that runs a new program in each test must not fill memory with their names.
const MAX_REMEMBERED: usize = 1024;
/// How programs word `ETXTBSY`, which writing to a running program's file fails with.
const FILE_BUSY: &str = "Text file busy";

/// The fork servers of one run.
#[derive(Default)]
pub struct Pool {
    tools: Mutex<HashMap<Identity, Arc<Tool>>>,
    /// Each program that has had a server, with the file that its path leads to.
    served: Mutex<BTreeMap<PathBuf, PathBuf>>,
    /// The files of programs that had servers and no longer may, and since when.
    retired: Mutex<BTreeMap<PathBuf, Instant>>,
    /// Why tools start cold, with their names.
    reasons: Mutex<BTreeMap<String, BTreeSet<String>>>,
    copies: HugeCopies,
    pub progress: Progress,
    python: PythonPool,
    /// It outlives the pool, since the hint comes after the summary.
    pub cold_python: Arc<ColdStarts>,
    /// The tools that `--warm` names.
    pub(super) invited: Vec<String>,
}

/// What the commands of one server have in common.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    /// Links to one file share its servers.
    file: PathBuf,
    environment: Environment,
    is_invited: bool,
}

impl Pool {
    /// None on a system without warm starts.
    pub fn new(invited: &[String]) -> Option<Self> {
        fork_server::IS_SUPPORTED.then(|| Self { invited: invited.to_vec(), ..Self::default() })
    }

    /// None if the command must start cold.
    pub(super) fn fork(
        &self,
        launch: &Launch<'_>,
        tree: &ProcessTree,
        is_invited: bool,
        visits: &mut Visits,
    ) -> Option<Child> {
        let (program, file) = (launch.program, paths::identity(launch.program));
        if launch.args.is_empty() || lock(&self.retired).contains_key(&file) {
            return None;
        }
        let environment = fork_server::shared_environment(launch.environment);
        let tool = self.tool(Identity { file: file.clone(), environment, is_invited });
        let has_room = &|| {
            let servers: usize = lock(&self.tools).values().map(|tool| tool.server_count()).sum();
            servers < MAX_SERVERS.min(descriptors::for_servers())
        };
        let progress = &self.progress;
        let served =
            tool.serve(&mut Request { launch, tree, is_invited, visits, has_room, progress });
        let server = served.inspect_err(|refusal| self.explain(program, refusal)).ok()??;
        lock(&self.served).insert(program.to_owned(), file);
        let forked = server.fork(launch, tree, &self.copies, progress.worth_copying());
        forked.inspect_err(|_| tool.remove(&server)).ok()
    }

    /// The same for a Python script. Unless it `is_invited`, it only counts towards the hint.
    pub(super) fn fork_python(
        &self,
        command: &PythonCommand,
        launch: &Launch<'_>,
        tree: &ProcessTree,
        is_invited: bool,
        visits: &Mutex<PythonVisits>,
    ) -> Option<Child> {
        if lock(&self.retired).contains_key(&paths::identity(launch.program)) {
            return None;
        }
        let start = PythonStart::of(command, launch)?;
        if !is_invited {
            self.cold_python.count(command, start, launch);
            return None;
        }
        let forked = self.python.fork(&PythonRequest { command, start, launch, tree, visits });
        forked.inspect_err(|reason| self.explain(&command.script, reason)).ok()?
    }

    /// Makes the program start cold from now on under any name, and keeps the reason for the user.
    pub fn retire(&self, program: &Path, reason: &str) {
        let file = self.file_of(program);
        lock(&self.retired).entry(file.clone()).or_insert_with(Instant::now);
        self.explain(program, &reason);
        self.end_servers(|served| served == file);
    }

    /// Ends the servers that were started from this file, so that it can be written.
    pub(super) fn release_file(&self, file: &Path) {
        let Some(name) = file.file_name() else { return };
        let programs = self.served_programs(|path| path.file_name() == Some(name));
        if let Some(file) = (!programs.is_empty()).then(|| paths::identity(file)) {
            self.end_servers(|served| served == file);
        }
    }

    /// Retires each tool that `output` says could not be written because it is running. True if
    /// a server of one of them may have been the cause, for a test that started at `started`.
    pub fn retire_busy_files(&self, output: &str, started: Instant) -> bool {
        let mut is_cause = false;
        for line in output.lines().filter(|line| line.contains(FILE_BUSY)) {
            let names = |path: &Path| {
                let name = text::from_os(path.file_name().unwrap_or_default());
                line.split(['/', ' ', '\'', '"', ':', '’', '‘']).any(|word| word == name)
            };
            for program in self.served_programs(names) {
                let file = self.file_of(&program);
                is_cause |= lock(&self.retired).get(&file).is_none_or(|&since| since > started);
                self.retire(&program, "a test writes to its file");
            }
        }
        is_cause
    }

    /// Ends every server. Gives a line for each reason why tools have started cold.
    pub fn shut_down(&self) -> Vec<String> {
        self.end_servers(|_| true);
        self.python.end_servers();
        let line = |(reason, names): (String, BTreeSet<String>)| {
            format!("no warm starts for {}: {reason}", Vec::from_iter(names).join(", "))
        };
        std::mem::take(&mut *lock(&self.reasons)).into_iter().map(line).collect()
    }

    fn tool(&self, identity: Identity) -> Arc<Tool> {
        let mut tools = lock(&self.tools);
        if tools.len() >= MAX_REMEMBERED && !tools.contains_key(&identity) {
            tools.retain(|_, tool| tool.is_traced());
        }
        Arc::clone(tools.entry(identity).or_default())
    }

    fn explain(&self, program: &Path, reason: &dyn ToString) {
        let name = text::from_os(program.file_name().unwrap_or_default());
        lock(&self.reasons).entry(reason.to_string()).or_default().insert(name);
    }

    /// The file that the program's servers run.
    fn file_of(&self, program: &Path) -> PathBuf {
        lock(&self.served).get(program).cloned().unwrap_or_else(|| paths::identity(program))
    }

    /// Those whose own path or whose file is wanted.
    fn served_programs(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let served = lock(&self.served);
        let wanted = served.iter().filter(|(program, file)| is_wanted(program) || is_wanted(file));
        wanted.map(|(program, _)| program.clone()).collect()
    }

    fn end_servers(&self, is_ended: impl Fn(&Path) -> bool) {
        let servers: Vec<_> = lock(&self.tools)
            .iter()
            .filter(|(identity, _)| is_ended(&identity.file))
            .flat_map(|(_, tool)| tool.take_servers())
            .collect();
        ForkServer::end_all(servers.iter().map(|server| &**server));
    }
}
