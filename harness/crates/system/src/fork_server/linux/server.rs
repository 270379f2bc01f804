//! rlit's end of a server, which speaks the protocol of `preload/warm_start/protocol.rs`.

use std::fs::File;
use std::io::{self, IoSlice};
use std::sync::Mutex;

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{self, AddressFamily};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::huge_pages::{self, HugeCopies, Region};
use super::preload::{self, Role};
use super::request::{self, PATIENCE};
use crate::fork_server::WorthCopying;
use crate::fork_server::protocol::{
    ARGUMENT_COUNT, Header, HeaderWords, MAX_STRINGS, PACKET_SIZE, TEST_NAME_VARIABLE,
};
use crate::os::{Child, Launch, ProcessSettings, ProcessTree};
use crate::sync::lock;
use crate::text;
use crate::trace::fork_servers;

/// Binding all of LLVM's calls costs what a dozen forks gain by it.
const FORKS_BEFORE_BINDING: u64 = 12;
/// Copying all of LLVM into huge pages costs what some thirty forks gain by it.
const FORKS_BEFORE_COPYING: u64 = 20;

/// A tool that waits before `main`. Its forks are rlit's children, and outlive it.
pub struct ForkServer {
    /// None once it has been reaped.
    pid: Mutex<Option<Pid>>,
    socket: File,
    /// Locked for the length of a request.
    forks: Mutex<u64>,
    /// The regions that have no huge pages yet. None until they have been looked for.
    in_small_pages: Mutex<Option<Vec<Region>>>,
}

impl ForkServer {
    /// Starts the command's tool. Only a `Startup` that fits, before and after, makes that safe.
    pub fn start(launch: &Launch<'_>) -> io::Result<Self> {
        let (kind, flags) = (net::SocketType::SEQPACKET, net::SocketFlags::CLOEXEC);
        let (socket, theirs) = net::socketpair(AddressFamily::UNIX, kind, flags, None)?;
        set_socket_timeout(&socket, Timeout::Recv, Some(PATIENCE))?;
        let pid =
            preload::spawn(launch, &Role::Server { socket: &theirs.into() }, ARGUMENT_COUNT, 0)?;
        let server = Self {
            pid: Mutex::new(Pid::from_raw(pid)),
            socket: socket.into(),
            forks: Mutex::new(0),
            in_small_pages: Mutex::new(None),
        };
        request::read_answer(&server.socket)?;
        Ok(server)
    }

    /// Whether a fork can be given everything that the command has.
    pub fn can_take(launch: &Launch<'_>) -> bool {
        let Launch { program, args, environment, settings, .. } = *launch;
        let path = text::from_os(program);
        let strings =
            args.iter().chain(environment.keys()).chain(environment.values()).chain([&path]);
        let size =
            |string: &String| if string.contains('\0') { PACKET_SIZE } else { string.len() + 1 };
        program.is_absolute()
            && *settings == ProcessSettings::default()
            && environment.contains_key(TEST_NAME_VARIABLE)
            && strings.map(size).sum::<usize>() < PACKET_SIZE - size_of::<HeaderWords>()
            && args.len() + environment.len() <= MAX_STRINGS
            && fork_servers::suit_this_thread()
    }

    /// Starts a command for which `can_take` holds.
    pub fn fork(
        &self,
        launch: &Launch<'_>,
        tree: &ProcessTree,
        copies: &HugeCopies,
        worth_copying: WorthCopying,
    ) -> io::Result<Child> {
        let variables = launch.environment.iter().map(|(name, value)| format!("{name}={value}"));
        let mut strings = Vec::new();
        for string in
            launch.args.iter().cloned().chain(variables).chain([text::from_os(launch.program)])
        {
            strings.extend_from_slice(&text::encode(&string));
            strings.push(0);
        }
        let (arguments, variables) = (launch.args.len() as u32, launch.environment.len() as u32);
        let folder = File::open(launch.folder.join("."))?;
        let [stdin, stdout, stderr] = launch.streams;

        if worth_copying != WorthCopying::Nothing {
            self.use_huge_pages(copies, worth_copying)?;
        }
        let mut forks = lock(&self.forks);
        let pid = Pid::as_raw(*lock(&self.pid));
        if !fork_servers::inherit_from(pid) {
            return Err(io::Error::other("the server's start was not observed in full"));
        }
        if *forks == FORKS_BEFORE_BINDING {
            self.ask(Header::Bind, &[], [&folder; 4])?;
        }
        *forks += 1;
        tree.start_child(|group| {
            let header = Header::Fork { group, arguments, variables };
            self.ask(header, &strings, [stdin, stdout, stderr, &folder])
        })
    }

    /// Whether `fork` would not have to wait.
    pub fn is_idle(&self) -> bool {
        self.forks.try_lock().is_ok()
    }

    /// Ends servers side by side, and waits until they have let go of their programs' files.
    pub fn end_all<'a>(servers: impl Iterator<Item = &'a Self> + Clone) {
        let pid = |server: &'a Self| lock(&server.pid);
        for server in servers.clone() {
            // A fork whose id is never sent would run unseen.
            let _no_request = server.forks.lock();
            _ = pid(server).map(|pid| kill_process(pid, Signal::KILL));
        }
        for server in servers {
            if let Some(pid) = pid(server).take() {
                fork_servers::forget_server(pid.as_raw_pid());
                _ = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
            }
        }
    }

    /// A copy takes long to make, so other tests may have forks meanwhile.
    fn use_huge_pages(&self, copies: &HugeCopies, worth_copying: WorthCopying) -> io::Result<()> {
        let Ok(mut regions) = self.in_small_pages.try_lock() else { return Ok(()) };
        let copies_all =
            worth_copying == WorthCopying::Everything && *lock(&self.forks) >= FORKS_BEFORE_COPYING;
        let pid = Pid::as_raw(*lock(&self.pid));
        let regions = regions.get_or_insert_with(|| huge_pages::regions(pid));
        for region in std::mem::take(regions) {
            if let Some(copy) = copies.get(&region, pid, copies_all || region.is_busy_code) {
                let (address, length) = (region.address as usize, region.source.length as usize);
                let header = Header::Remap { address, length, protection: region.protection };
                let _request = lock(&self.forks);
                self.ask(header, &[], [&*copy; 4])?;
            } else {
                regions.push(region);
            }
        }
        Ok(())
    }

    fn ask(&self, header: Header, body: &[u8], files: [&File; 4]) -> io::Result<i32> {
        let header = header.to_words().map(usize::to_ne_bytes);
        let parts = [IoSlice::new(header.as_flattened()), IoSlice::new(body)];
        request::ask(&self.socket, &parts, files)
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        Self::end_all([&*self].into_iter());
    }
}
