//! Starts a server, and speaks the protocol that `preload/warm_start/lib.rs` describes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::huge_pages::{self, HugeCopies};
use super::{FileStamp, Loaded};
use crate::os::unix::{Child, ProcessTree, checked, command, pipe};
use crate::os::{Command, Launch, ProcessSettings};
use crate::text;

/// Empty where warm starts are not built.
pub const WARM_START_LIBRARY: &[u8] =
    match cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
        true => include_bytes!(concat!(env!("OUT_DIR"), "/libwarm_start.so")),
        false => &[],
    };

/// The library's own limits.
const PACKET_SIZE: usize = 128 * 1024;
const MAX_STRINGS: usize = 8192;
const FORK: i32 = 0;
const REMAP: i32 = 1;
/// Copying LLVM into huge pages costs what some thirty forks gain by it.
const FORKS_BEFORE_COPYING: u64 = 20;
const PATIENCE: Duration = Duration::from_secs(20);

pub struct ForkServer {
    process: std::process::Child,
    socket: UnixStream,
    forks: u64,
}

impl ForkServer {
    /// Fails if a fork would not pass for a cold start.
    pub fn start(tool: &Command<'_>, library: &Path) -> io::Result<(Self, Loaded)> {
        let (socket, theirs) = socket_pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let (printed, output) = pipe()?;
        let process =
            command(tool.program, tool.args, tool.environment, &ProcessSettings::default())
                // Binding every symbol now spares each fork from binding its own.
                .envs([("LD_PRELOAD", library.as_os_str()), ("LD_BIND_NOW", "1".as_ref())])
                .current_dir(tool.folder)
                .process_group(0)
                .stdin(theirs)
                .stdout(output.try_clone()?)
                .stderr(output)
                .spawn()?;
        let mut server = Self { process, socket, forks: 0 };
        let mut packet = vec![0; PACKET_SIZE];
        let length = server.socket.read(&mut packet)?;
        if length == 0 || has_bytes(&printed)? || !server.is_plain()? {
            return Err(io::Error::other("it does more before main than a fork can repeat"));
        }
        let names = text::decode(&packet[1..length]);
        let libraries =
            names.split('\0').filter(|name| name.contains('/')).map(text::to_path).collect();
        Ok((server, Loaded { libraries, may_keep_arguments: packet[0] != 0 }))
    }

    /// A fork would lose other threads, and share open files, devices and shared memory with its siblings.
    fn is_plain(&self) -> io::Result<bool> {
        let folder = PathBuf::from(format!("/proc/{}", self.process.id()));
        let count = |name| fs::read_dir(folder.join(name)).map(Iterator::count);
        let maps = fs::read(folder.join("maps"))?;
        let shares_memory = memchr::memmem::find(&maps, b" rw-s ").is_some();
        Ok(count("task")? == 1 && count("fd")? == 3 && !shares_memory)
    }

    pub fn can_take(launch: &Launch<'_>) -> bool {
        let strings =
            launch.args.iter().chain(launch.environment.keys()).chain(launch.environment.values());
        let size = strings
            .map(|string| if string.contains('\0') { PACKET_SIZE } else { string.len() + 1 })
            .sum::<usize>();
        size < PACKET_SIZE - 64 && launch.args.len() + launch.environment.len() <= MAX_STRINGS
    }

    pub fn fork(
        &mut self,
        launch: &Launch<'_>,
        tree: &ProcessTree,
        copies: &HugeCopies,
    ) -> io::Result<Child> {
        if self.forks == 0 || self.forks == FORKS_BEFORE_COPYING {
            self.use_huge_pages(copies)?;
        }
        self.forks += 1;
        let folder = File::open(launch.folder.join("."))?;
        let [stdin, stdout, stderr] = launch.streams;
        tree.start_child(|group| {
            let header = [FORK, group, launch.args.len() as i32, launch.environment.len() as i32];
            let mut packet: Vec<u8> = header.into_iter().flat_map(i32::to_ne_bytes).collect();
            let variables =
                launch.environment.iter().map(|(name, value)| format!("{name}={value}"));
            for string in launch.args.iter().cloned().chain(variables) {
                packet.extend_from_slice(&text::encode(&string));
                packet.push(0);
            }
            self.ask(&packet, [stdin, stdout, stderr, &folder])
        })
    }

    fn use_huge_pages(&mut self, copies: &HugeCopies) -> io::Result<()> {
        let pid = self.process.id();
        for region in huge_pages::regions(pid) {
            if let Some(copy) = copies.get(&region, pid, self.forks >= FORKS_BEFORE_COPYING) {
                let header =
                    [REMAP, region.protection, 0, 0].into_iter().flat_map(i32::to_ne_bytes);
                let place =
                    [region.address, region.source.length].into_iter().flat_map(u64::to_ne_bytes);
                self.ask(&header.chain(place).collect::<Vec<_>>(), [&*copy; 4])?;
            }
        }
        Ok(())
    }

    fn ask(&mut self, packet: &[u8], files: [&File; 4]) -> io::Result<i32> {
        send_with_files(&self.socket, packet, files.map(File::as_raw_fd))?;
        let mut answer = [0; 4];
        self.socket.read_exact(&mut answer)?;
        Some(i32::from_ne_bytes(answer))
            .filter(|&answer| answer > 0)
            .ok_or_else(|| io::Error::other("the server failed"))
    }

    /// Lets many servers end side by side, ahead of being dropped.
    pub fn dismiss(&mut self) {
        _ = self.process.kill();
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        self.dismiss();
        _ = self.process.wait();
    }
}

impl FileStamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        let changed = SystemTime::UNIX_EPOCH
            + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        Some(Self {
            identity: (file.dev(), file.ino()),
            changed,
            is_privileged: file.mode() & 0o6000 != 0,
        })
    }
}

fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let kind = libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC;
    let mut ends = [0; 2];
    // SAFETY: there is room for two descriptors, and nothing else owns them.
    unsafe {
        checked(libc::socketpair(libc::AF_UNIX, kind, 0, ends.as_mut_ptr()))?;
        Ok((UnixStream::from_raw_fd(ends[0]), OwnedFd::from_raw_fd(ends[1])))
    }
}

fn has_bytes(pipe: &File) -> io::Result<bool> {
    let mut count: libc::c_int = 0;
    // SAFETY: the request writes one int.
    checked(unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &mut count) })?;
    Ok(count > 0)
}

fn send_with_files(socket: &UnixStream, packet: &[u8], files: [libc::c_int; 4]) -> io::Result<()> {
    let mut buffer =
        libc::iovec { iov_base: packet.as_ptr().cast_mut().cast(), iov_len: packet.len() };
    let mut control = [0_u64; 8];
    let size = size_of_val(&files) as u32;
    // SAFETY: `control` is aligned and large enough for one header and four descriptors, and the
    // kernel only reads the packet.
    let sent = unsafe {
        let mut message: libc::msghdr = std::mem::zeroed();
        (message.msg_iov, message.msg_iovlen) = (&raw mut buffer, 1);
        (message.msg_control, message.msg_controllen) =
            (control.as_mut_ptr().cast(), libc::CMSG_SPACE(size) as _);
        let header = libc::CMSG_FIRSTHDR(&message);
        ((*header).cmsg_level, (*header).cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        (*header).cmsg_len = libc::CMSG_LEN(size) as _;
        libc::CMSG_DATA(header).cast::<[libc::c_int; 4]>().write_unaligned(files);
        libc::sendmsg(socket.as_raw_fd(), &message, 0)
    };
    if sent < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
