//! Takes commands over from a test's shell. `preload/shell_hook` is the other half.

use std::fs::{self, File};
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Scope};
use std::time::Duration;

use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags, Shutdown, SocketFlags,
};
use rustix::process::{Pid, getpgid};

use super::dependency::FileStamp;
use super::listener;
use super::preload::MemoryLibrary;
use crate::fork_server::StartWarm;
use crate::os::{self, Environment, Incident, Launch, ProcessSettings, ProcessSpec, ProcessTree};
use crate::{text, trace};

#[path = "../../../preload/shell_hook/protocol.rs"]
mod protocol;

static LIBRARY: MemoryLibrary = MemoryLibrary::new(
    "rlit-shell-hook",
    include_bytes!(concat!(env!("OUT_DIR"), "/libshell_hook.so")),
);
const PAUSE: Duration = Duration::from_millis(5);

/// Serves one run of a shell.
pub struct ShellHook {
    listener: OwnedFd,
    is_over: AtomicBool,
    /// How many commands have been offered, and have neither been declined nor ended.
    pending: AtomicUsize,
    incident: OnceLock<Incident>,
}

impl ShellHook {
    /// Whether this is a bash that loads the library. Another shell would pass the variables on.
    pub fn works_in(shell: &Path) -> bool {
        let mut environment = Environment::new();
        if Self::install(&mut environment).is_none() {
            return false;
        }
        let check = r#"test -z "$LD_PRELOAD" && test -n "$BASH_VERSION""#;
        let args = &[&text::from_os(shell), "-c", check].map(str::to_owned);
        let command =
            ProcessSpec { program: shell, args, environment: &environment, folder: Path::new("/") };
        os::run_to_end(&ProcessTree::default(), &command, &mut io::sink(), None)
            .is_ok_and(|it| it.status == 0)
    }

    /// Adds what makes a shell offer its commands. None leaves `environment` as it is.
    pub fn install(environment: &mut Environment) -> Option<Self> {
        // A tracer would see a socket whose answers it knows nothing of.
        if trace::is_enabled() || environment.contains_key("LD_PRELOAD") {
            return None;
        }
        let (library, (listener, address)) =
            (LIBRARY.path().ok()?, listener::listen(SocketFlags::empty()).ok()?);
        environment.insert("LD_PRELOAD".to_owned(), library);
        environment.insert(protocol::ADDRESS_VARIABLE.to_owned(), address);
        let (is_over, pending, incident) = Default::default();
        Some(Self { listener, is_over, pending, incident })
    }

    /// Answers the shell that `run` takes to its end in `tree`. Also says why a fork had to be ended.
    pub fn serve<T>(
        self,
        tree: &ProcessTree,
        start_warm: StartWarm<'_>,
        run: impl FnOnce() -> T,
    ) -> (T, Option<Incident>) {
        let result = thread::scope(|scope| {
            if thread::Builder::new()
                .spawn_scoped(scope, || self.accept_all(scope, tree, start_warm))
                .is_err()
            {
                self.close();
            }
            let result = run();
            self.close();
            // Only a shell that was killed leaves any.
            while self.pending.load(SeqCst) > 0 {
                tree.end_running();
                thread::sleep(PAUSE);
            }
            result
        });
        (result, self.incident.into_inner())
    }

    fn close(&self) {
        self.is_over.store(true, SeqCst);
        _ = net::shutdown(&self.listener, Shutdown::Both);
    }

    /// The commands of a pipeline run side by side, so each has a thread.
    fn accept_all<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        tree: &'s ProcessTree,
        start_warm: StartWarm<'s>,
    ) {
        let is_of_test = |pid| {
            let group = getpgid(Some(pid)).ok().map(Pid::as_raw_pid);
            group.is_some() && group == tree.group().ok().flatten()
        };
        while !self.is_over.load(SeqCst) {
            match listener::accept(&self.listener, is_of_test) {
                Ok((socket, pid)) => {
                    let answer = move || self.answer(&socket, pid, tree, start_warm);
                    _ = thread::Builder::new().spawn_scoped(scope, answer);
                }
                // Descriptors may come free again.
                Err(_) if !self.is_over.load(SeqCst) => thread::sleep(PAUSE),
                Err(_) => {}
            }
        }
    }

    fn answer(&self, socket: &OwnedFd, pid: Pid, tree: &ProcessTree, start_warm: StartWarm<'_>) {
        let send = |number: i32| _ = net::send(socket, &number.to_ne_bytes(), SendFlags::NOSIGNAL);
        self.pending.fetch_add(1, SeqCst);
        let offer = Offer::receive(socket, pid).filter(|_| !self.is_over.load(SeqCst));
        let ended = offer.and_then(|offer| offer.start(start_warm)).map(|child| {
            send(protocol::STARTED);
            tree.supervise(child, Vec::new())
        });
        if let Some(Ok(os::Ended { incident: Some(incident), .. })) = ended {
            _ = self.incident.set(incident);
        }
        // The shell may end as soon as it has the status.
        self.pending.fetch_sub(1, SeqCst);
        if let Some(ended) = ended {
            send(ended.map_or(os::KILLED, |ended| ended.status));
        }
    }
}

/// What a child of the shell is about to execute.
struct Offer {
    program: PathBuf,
    args: Vec<String>,
    environment: Environment,
    folder: PathBuf,
    streams: [File; 3],
}

impl Offer {
    /// None if a `Launch` cannot say the same.
    fn receive(socket: &OwnedFd, pid: Pid) -> Option<Self> {
        let mut packet = vec![0; protocol::PACKET_SIZE];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let buffers = &mut [IoSliceMut::new(&mut packet)];
        let length =
            net::recvmsg(socket, buffers, &mut control, RecvFlags::CMSG_CLOEXEC).ok()?.bytes;
        let RecvAncillaryMessage::ScmRights(streams) = control.drain().next()? else { return None };
        let streams = Vec::from_iter(streams.map(File::from)).try_into().ok()?;

        let (count, strings) = packet[..length].split_first_chunk()?;
        let mut strings = strings.strip_suffix(&[0])?.split(|&byte| byte == 0).map(text::decode);
        let program = text::to_path(&strings.next()?);
        let args = strings.by_ref().take(u32::from_ne_bytes(*count) as usize).collect();
        let mut environment = Environment::new();
        for variable in strings {
            let (name, value) = variable.split_once('=')?;
            environment.insert(name.to_owned(), value.to_owned()).is_none().then_some(())?;
        }
        // A folder that has been removed has no path.
        let link = format!("/proc/{}/cwd", pid.as_raw_pid());
        let folder = fs::read_link(&link).ok()?;
        let has_path = FileStamp::of(&folder)?.is_of_same_file(&FileStamp::of(&link)?);
        has_path.then_some(Self { program, args, environment, folder, streams })
    }

    /// rlit's copies of the streams are closed by the time that it returns.
    fn start(self, start_warm: StartWarm<'_>) -> Option<os::Child> {
        let Self { program, args, environment, folder, streams } = &self;
        let (settings, streams) = (&ProcessSettings::default(), streams.each_ref());
        start_warm(&Launch { program, args, environment, folder, settings, streams })
    }
}
