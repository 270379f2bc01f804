//! Traces a tool up to `main`, to find everything that its start depends on.
//!
//! System calls show files and the outside world. The preloaded library turns what needs no call
//! (arguments, the clock) into signals. A use of `argc` shows as a difference between the
//! variables of two traces.

use std::ops::Range;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::dependency::{Dependency, FileStamp};
use super::memory::{Mapping, Memory};
use super::preload::{self, Role};
use super::program;
use super::system_call::{self, Input, SystemCall};
use super::tracee::{self, Stop, Tracee};
use crate::fork_server::protocol::{self, ARGUMENT_COUNT, GUARDS_SIZE};
use crate::fork_server::{Fit, Refusal};
use crate::os::{Launch, ProcessTree};

/// More writable memory than this is not searched, and would make forks slow.
const MAX_MEMORY: u64 = 512 << 20;
const MAX_COMPARISONS: usize = 4;
const READS_GUARD: Refusal = Refusal::Action("reads its arguments, the test's name, PWD or a seed");

/// A word of the tool's variables: its index, and its values in two traces.
type Difference = (usize, u64, u64);

/// All that a tool's start depends on, besides its environment.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Startup {
    program: Option<FileStamp>,
    /// The path and the first argument by which it was started, if its constructors look at them.
    name: Option<(PathBuf, String)>,
    dependencies: Vec<Dependency>,
    /// By descriptor: the tool has found that it is a pipe. LLVM asks this of standard error.
    needs_pipe: [bool; 3],
}

impl Startup {
    /// Starts the command's tool a few times, as a part of `tree`, and ends it before `main`.
    /// Nothing that it tries to do outside its own process happens.
    pub fn trace(launch: &Launch<'_>, tree: &ProcessTree) -> Result<Self, Refusal> {
        let steers_loader = |name: &&String| name.starts_with("LD_") && *name != "LD_LIBRARY_PATH";
        if let Some(name) = launch.environment.keys().find(steers_loader) {
            return Err(Refusal::LoaderVariable(name.clone()));
        }
        program::check_can_preload(launch.program)?;
        match Self::compare_probes(launch, true, tree) {
            // The trace cannot tell a use of the name from that of another argument.
            Err(Refusal::Action(_) | Refusal::UnknownRuntime) => {
                let name = Some((launch.program.to_owned(), launch.args[0].clone()));
                Ok(Self { name, ..Self::compare_probes(launch, false, tree)? })
            }
            nameless => nameless,
        }
    }

    fn compare_probes(
        launch: &Launch<'_>,
        hides_name: bool,
        tree: &ProcessTree,
    ) -> Result<Self, Refusal> {
        let role = &Role::Probe { hides_name };
        // Padding holds leftovers of the stack, which differ by chance. What `argc` causes recurs.
        let mut recurring: Option<Vec<Difference>> = None;
        for _ in 0..MAX_COMPARISONS {
            let long = Probe::run(launch, role, ARGUMENT_COUNT, tree)?;
            let short = Probe::run(launch, role, 1, tree)?;
            if long.startup.fit(launch) == Fit::Outdated {
                return Err(Refusal::Unsettled);
            } else if long.startup != short.startup {
                break;
            }
            let mut differences = long.differences(&short);
            differences
                .retain(|new| recurring.as_ref().is_none_or(|all| all.binary_search(new).is_ok()));
            if differences.is_empty() {
                return Ok(long.startup);
            }
            recurring = Some(differences);
        }
        Err(Refusal::Action("uses the number of its arguments"))
    }

    /// Compares a command that has the same environment.
    pub fn fit(&self, launch: &Launch<'_>) -> Fit {
        let lacks_pipe = |descriptor: usize| {
            let stream = launch.streams[descriptor];
            self.needs_pipe[descriptor]
                && !stream.metadata().is_ok_and(|stream| stream.file_type().is_fifo())
        };
        let is_same_tool = || {
            let is_same_name =
                |(path, name): &(_, _)| path == launch.program && *name == launch.args[0];
            self.name.as_ref().is_none_or(is_same_name)
                && FileStamp::of(launch.program) == self.program
        };
        match self.dependencies.iter().find(|dependency| !dependency.holds(launch.folder)) {
            Some(changed) if changed.path.is_absolute() => Fit::Outdated,
            None if is_same_tool() && !(0..3).any(lacks_pipe) => Fit::Same,
            _ => Fit::OtherCommand,
        }
    }
}

/// What one trace has found.
#[derive(Default)]
struct Probe {
    startup: Startup,
    /// None while only the loader has run.
    guard: Option<Range<u64>>,
    variables: Vec<u64>,
    /// Empty until the constructors have run.
    mappings: Vec<Mapping>,
}

impl Probe {
    fn run(
        launch: &Launch<'_>,
        role: &Role<'_>,
        argc: usize,
        tree: &ProcessTree,
    ) -> Result<Self, Refusal> {
        let mut probe = Self::default();
        probe.depend_on(launch.program, true, launch.folder)?;
        probe.startup.program = FileStamp::of(launch.program);
        let pid = tree.adopt(|group| preload::spawn(launch, role, argc, group))?;
        let mut tracee = Tracee::new(pid)?;
        let memory = Memory::open(pid)?;
        loop {
            let is_at_main = !probe.mappings.is_empty();
            let call = match tracee.resume()? {
                Stop::SystemCall(call) => call,
                Stop::Ended(status) if is_at_main && status.exit_status() == Some(0) => {
                    return Ok(probe);
                }
                Stop::Signal(libc::SIGTRAP) => {
                    return Err(Refusal::Action("reads the clock or a random device"));
                }
                Stop::Signal(libc::SIGSEGV) => return Err(READS_GUARD),
                Stop::Signal(_) | Stop::Ended(_) => return Err(Refusal::Action("gets a signal")),
            };
            let [descriptor, address, length, ..] = call.args;
            if call.number == libc::SYS_write && (descriptor as i32) < 0 {
                probe.take_report(descriptor as i32, &(address..address + length), &memory, pid)?;
            } else if !is_at_main {
                probe.take_call(&call, &memory, launch.folder)?;
            }
        }
    }

    fn take_call(
        &mut self,
        call: &SystemCall,
        memory: &Memory,
        folder: &Path,
    ) -> Result<(), Refusal> {
        let is_loader = self.guard.is_none();
        if is_loader && call.sets_up_process() {
            return Ok(());
        }
        let mut input = call.input()?;
        // The kernel would answer with an error, and not with a signal.
        if let Input::Path { address, .. } | Input::PathOrDescriptor { address, .. } = input
            && self.guard.as_ref().is_some_and(|guard| guard.contains(&address))
        {
            return Err(READS_GUARD);
        }
        if let Input::PathOrDescriptor { address, descriptor } = input {
            if !memory.read_path(address)?.as_os_str().is_empty() {
                return Err(Refusal::Action("walks through folders"));
            }
            input = system_call::inspect(descriptor)?;
        }
        if let Input::OutputKind(descriptor) = input {
            self.startup.needs_pipe[descriptor] = true;
        } else if let Input::Path { address, follows_link } = input {
            let path = memory.read_path(address)?;
            // The loader only asks whether a folder exists, and then tries each file by name.
            let is_irrelevant = is_loader
                && (folder.join(&path).is_dir() || path == Path::new(&preload::LIBRARY.path()?));
            if !is_irrelevant {
                self.depend_on(&path, follows_link, folder)?;
            }
        }
        Ok(())
    }

    fn depend_on(&mut self, path: &Path, follows_link: bool, folder: &Path) -> Result<(), Refusal> {
        let dependencies = &mut self.startup.dependencies;
        let dependency = Dependency::record(path, follows_link, folder)?;
        dependencies.extend(dependency.filter(|new| !dependencies.contains(new)));
        Ok(())
    }

    fn take_report(
        &mut self,
        report: i32,
        bytes: &Range<u64>,
        memory: &Memory,
        pid: i32,
    ) -> Result<(), Refusal> {
        match report {
            _ if bytes.end - bytes.start > MAX_MEMORY => {
                return Err(Refusal::Action("takes a lot of memory"));
            }
            protocol::BEFORE_CONSTRUCTORS => {
                let traps = memory.read_words(bytes)?;
                let (&guard, functions) = traps.split_first().ok_or(Refusal::UnknownRuntime)?;
                self.guard = Some(guard..guard + GUARDS_SIZE as u64);
                for &function in functions.iter().filter(|&&address| address != 0) {
                    memory.set_breakpoint(function)?;
                }
            }
            protocol::STATIC_DATA => self.variables.extend(memory.read_words(bytes)?),
            protocol::BEFORE_MAIN => {
                tracee::check_has_only_streams(pid)?;
                self.mappings = memory.mappings()?;
                self.check_keeps_no_argument(memory)?;
            }
            protocol::ENVIRONMENT_CHANGED => {
                return Err(Refusal::Action("changes its environment"));
            }
            _ => return Err(Refusal::UnknownRuntime),
        }
        Ok(())
    }

    /// A fork renews `argv` in place, but not copies of its entries or of `argc`.
    fn check_keeps_no_argument(&self, memory: &Memory) -> Result<(), Refusal> {
        let guard = self.guard.as_ref().ok_or(Refusal::UnknownRuntime)?;
        let is_data =
            |mapping: &&Mapping| mapping.permissions == "rw-p" && mapping.name != "[stack]";
        let data = self.mappings.iter().filter(is_data);
        if data.clone().map(|data| data.range.end - data.range.start).sum::<u64>() > MAX_MEMORY {
            return Err(Refusal::Action("takes a lot of memory"));
        }
        let has_argc =
            |word: u64| [word >> 32, word << 32 >> 32].contains(&(ARGUMENT_COUNT as u64));
        for mapping in data {
            let is_heap = mapping.name == "[heap]";
            let is_argument = |word| guard.contains(&word) || (is_heap && has_argc(word));
            if memory.read_words(&mapping.range)?.into_iter().any(is_argument) {
                return Err(Refusal::Action("keeps its arguments, the test's name or PWD"));
            }
        }
        Ok(())
    }

    /// Where the tool's variables differ as a count or a flag would, unlike an address or a seed.
    fn differences(&self, other: &Self) -> Vec<Difference> {
        const HIGH_BITS: u64 = 0xfff0_0000_fff0_0000;
        let pairs = self.variables.iter().zip(&other.variables).enumerate();
        let differences = pairs.map(|(index, (&own, &others))| (index, own, others));
        let is_small = |&(_, own, others): &Difference| {
            own != others
                && (own ^ others) & HIGH_BITS == 0
                && !(self.is_address(own) && other.is_address(others))
        };
        differences.filter(is_small).collect()
    }

    fn is_address(&self, word: u64) -> bool {
        self.mappings
            .iter()
            .any(|mapping| (mapping.range.start..=mapping.range.end).contains(&word))
    }
}
