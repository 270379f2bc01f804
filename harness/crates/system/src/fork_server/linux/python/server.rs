//! rlit's end of a Python server.
//!
//! A request is a packet of strings with NULs between them, and four descriptors: the streams and
//! the folder. The answer is the fork's id. The server ends when the socket closes.

use std::fs::File;
use std::io::{self, IoSlice};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rustix::net::SocketFlags;
use rustix::net::sockopt::{self, Timeout};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::start::{PythonStart, StreamKind};
use super::trace::Trace;
use crate::fork_server::linux::request::{self, PATIENCE};
use crate::fork_server::linux::tracee::{self, Tracee};
use crate::fork_server::linux::{listener, program};
use crate::fork_server::{Fit, PythonCommand, PythonRefusal, Refusal};
use crate::os::{self, Child, Launch, ProcessSettings, ProcessTree};
use crate::sync::lock;
use crate::text;

macro_rules! joined {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("../../../../python/rlit_server/", $name))),*)
    };
}

const SOURCE: &str =
    joined!("base.py", "imports.py", "compiled.py", "teardown.py", "forks.py", "main.py");
/// Leaves nothing in `__main__`, where the script will run.
const LOADER: &str =
    "exec(compile(__import__('sys').argv[1], '<rlit>', 'exec'), {'__name__': 'rlit'})";

/// A Python that has run some imports. Its forks are rlit's children, and outlive it.
pub struct PythonServer {
    pid: Pid,
    /// Locked for the length of a request.
    socket: Mutex<File>,
    trace: Trace,
    /// Those of the command that it was started for.
    folder: PathBuf,
    script: PathBuf,
    own_variables: Vec<&'static str>,
}

impl PythonServer {
    /// Runs `imports` as the start of `script` would in `folder`, as a part of `tree`. Apart from
    /// bytecode, nothing that they try to do outside their own process happens.
    pub fn start(
        start: &PythonStart,
        imports: &[String],
        script: &Path,
        folder: &Path,
        tree: &ProcessTree,
    ) -> Result<Self, PythonRefusal> {
        let mut trace = Trace::default();
        trace.is_input_a_file = matches!(start.streams[0], StreamKind::File { .. });
        match Self::spawn(start, imports, script, folder, tree, &mut trace) {
            Ok((pid, socket)) => Ok(Self {
                pid,
                socket: Mutex::new(socket),
                trace,
                folder: folder.to_owned(),
                script: script.to_owned(),
                own_variables: start.own_variables().collect(),
            }),
            Err(cause) => Err(PythonRefusal { cause, statement: trace.statement }),
        }
    }

    /// About how much of a cold start's time a fork saves.
    pub fn start_time(&self) -> Duration {
        self.trace.time
    }

    /// Compares a command that has the same `PythonStart`, and begins with the same imports.
    pub fn fit(&self, command: &PythonCommand, folder: &Path) -> Fit {
        let Trace { knows_folder, knows_script, inputs, .. } = &self.trace;
        let is_same_script = text::to_path(&command.args[command.script_position]) == self.script;
        if (*knows_folder && folder != self.folder) || (*knows_script && !is_same_script) {
            return Fit::OtherCommand;
        }
        inputs.fit(folder)
    }

    /// Starts a command that fits, and for which `ForkServer::can_take` holds.
    pub fn fork(
        &self,
        command: &PythonCommand,
        launch: &Launch<'_>,
        tree: &ProcessTree,
    ) -> io::Result<Child> {
        let folder = File::open(launch.folder.join("."))?;
        let [stdin, stdout, stderr] = launch.streams;
        let files = [stdin, stdout, stderr, &folder];
        let socket = lock(&self.socket);
        tree.start_child(|group| {
            let mut strings = vec![group.to_string()];
            strings.extend(self.own_variables.iter().map(|name| launch.environment[*name].clone()));
            strings.push(command.script_position.to_string());
            strings.extend_from_slice(&command.args);
            let packet = strings.join("\0");
            request::ask(&socket, &[IoSlice::new(&text::encode(&packet))], files)
        })
    }

    fn spawn(
        start: &PythonStart,
        imports: &[String],
        script: &Path,
        folder: &Path,
        tree: &ProcessTree,
        trace: &mut Trace,
    ) -> Result<(Pid, File), Refusal> {
        if !program::is_native(&start.interpreter) {
            return Err(Refusal::Python("is started by a wrapper around Python".to_owned()));
        }
        trace.inputs.record(&start.interpreter, super::inputs::Access::Stat, folder)?;
        // The server connects after its imports, which so find no descriptor that a cold start lacks.
        let (listener, address) = listener::listen(SocketFlags::NONBLOCK)?;
        let calls = [libc::SYS_clone, libc::SYS_get_robust_list, libc::SYS_set_robust_list];
        let mut args = start.args.clone();
        args.extend(["-c", LOADER, SOURCE, &address].map(str::to_owned));
        args.push(calls.map(|number| number.to_string()).join(" "));
        args.push(Vec::from_iter(start.own_variables()).join(" "));
        args.extend([script, &start.script_folder].map(text::from_os));
        args.extend_from_slice(imports);
        let [stdin, stdout, stderr] = start.streams.map(StreamKind::stand_in);
        let launch = Launch {
            program: &start.interpreter,
            args: &args,
            environment: &start.environment,
            folder,
            settings: &ProcessSettings::default(),
            streams: [&stdin?, &stdout?, &stderr?],
        };
        let pid = tree.adopt(|group| os::spawn_with_hook(&launch, group, tracee::trace_me))?;
        let mut tracee = Tracee::new(pid)?;
        trace.follow(&mut tracee, pid, folder)?;
        let (socket, _) = listener::accept(&listener, |peer| peer.as_raw_pid() == pid)?;
        sockopt::set_socket_timeout(&socket, Timeout::Recv, Some(PATIENCE))
            .map_err(io::Error::from)?;
        Ok((tracee.detach()?, socket.into()))
    }
}

impl Drop for PythonServer {
    fn drop(&mut self) {
        _ = kill_process(self.pid, Signal::KILL);
        _ = rustix::io::retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()));
    }
}
