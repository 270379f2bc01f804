//! A command's end of the socket to rlit.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::null_mut;

use crate::protocol::PACKET_SIZE;
use crate::{Strings, libc};

static mut PACKET: [u8; PACKET_SIZE] = [0; PACKET_SIZE];

pub struct Connection(c_int);

impl Connection {
    /// None too if a stream is closed, since the socket then takes its number.
    pub fn open(name: &[u8]) -> Option<Self> {
        let mut address = libc::Address { family: libc::AF_UNIX, path: [0; _] };
        address.path.get_mut(1..=name.len())?.copy_from_slice(name);
        let length = (size_of::<u16>() + 1 + name.len()) as u32;
        let (mut peer, mut size) = ([0; 3], size_of::<[u32; 3]>() as u32);
        // SAFETY: each length is that of its record.
        unsafe {
            let socket = Self(libc::socket(libc::AF_UNIX.into(), libc::CLOSING_PACKET_SOCKET, 0));
            let is_rlit = socket.0 > 2
                && libc::connect(socket.0, &address, length) == 0
                && libc::getsockopt(socket.0, libc::SOL_SOCKET, libc::SO_PEERCRED, &mut peer, &mut size) == 0
                // Anyone can take an abstract address once rlit has left it.
                && peer[1] == libc::geteuid();
            is_rlit.then_some(socket)
        }
    }

    /// # Safety
    /// The arguments are those of `execve`, and there is one thread.
    pub unsafe fn offer(
        &self,
        path: *const c_char,
        argv: Strings,
        environment: Strings,
    ) -> Option<()> {
        // SAFETY: the caller's promise. Every pointer in `message` is to a live buffer of the stated length.
        unsafe {
            let strings = |vector: Strings| {
                (0..).map(move |index| *vector.add(index)).take_while(|string| !string.is_null())
            };
            let count = (strings(argv).count() as u32).to_ne_bytes();
            let all = [path].into_iter().chain(strings(argv)).chain(strings(environment));
            let parts = all.map(|string| CStr::from_ptr(string).to_bytes_with_nul());
            let packet =
                core::slice::from_raw_parts_mut((&raw mut PACKET).cast::<u8>(), PACKET_SIZE);
            let mut length = 0;
            for part in [&count[..]].into_iter().chain(parts) {
                packet.get_mut(length..length + part.len())?.copy_from_slice(part);
                length += part.len();
            }
            let mut rights = libc::Rights::of([0, 1, 2]);
            let mut buffer = libc::IoVec { base: packet.as_mut_ptr().cast(), length };
            let message = libc::Message {
                name: null_mut(),
                name_length: 0,
                buffers: &raw mut buffer,
                buffer_count: 1,
                control: (&raw mut rights).cast(),
                control_length: size_of::<libc::Rights>(),
                flags: 0,
            };
            (libc::sendmsg(self.0, &message, libc::MSG_NOSIGNAL) > 0).then_some(())
        }
    }

    /// None once rlit has closed the socket.
    pub fn receive(&self) -> Option<i32> {
        let mut number = 0;
        // SAFETY: the length is the number's.
        unsafe {
            loop {
                match libc::read(self.0, &mut number, size_of::<i32>()) {
                    ..0 if *libc::__errno_location() == libc::EINTR => {}
                    length => return (length > 0).then_some(number),
                }
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own.
        unsafe { libc::close(self.0) };
    }
}
