//! A packet socket to which a process can connect without inheriting anything.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType, sockopt};
use rustix::process::Pid;

/// Gives the socket and its abstract address.
pub fn listen(flags: SocketFlags) -> io::Result<(OwnedFd, String)> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let unique = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let address = format!("rlit-{}-{unique}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed));
    let flags = flags | SocketFlags::CLOEXEC;
    let listener = net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)?;
    net::bind(&listener, &SocketAddrUnix::new_abstract_name(address.as_bytes())?)?;
    net::listen(&listener, 16)?;
    Ok((listener, address))
}

/// The next connection from an expected process. Anyone can connect to an abstract address.
pub fn accept(listener: &OwnedFd, is_expected: impl Fn(Pid) -> bool) -> io::Result<(OwnedFd, Pid)> {
    loop {
        let socket = net::accept_with(listener, SocketFlags::CLOEXEC)?;
        let peer = sockopt::socket_peercred(&socket)?.pid;
        if is_expected(peer) {
            return Ok((socket, peer));
        }
    }
}
