//! A request to a server of either kind, and its answer.

use std::fs::File;
use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::net::{self, SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

/// How long a server may take to answer.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// Sends `parts` as one packet, with four descriptors.
pub fn ask(socket: &File, parts: &[IoSlice<'_>], files: [&File; 4]) -> io::Result<i32> {
    let files = files.map(File::as_fd);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&files));
    net::sendmsg(socket, parts, &mut control, SendFlags::NOSIGNAL)?;
    read_answer(socket)
}

/// A server answers with a number that is positive on success.
pub fn read_answer(mut socket: &File) -> io::Result<i32> {
    let mut answer = [0; 4];
    socket.read_exact(&mut answer)?;
    let answer = i32::from_ne_bytes(answer);
    if answer > 0 { Ok(answer) } else { Err(io::Error::other("the server failed")) }
}
