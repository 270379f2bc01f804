//! A server's end of the socket to rlit.

use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

use crate::libc;
use crate::protocol::{Header, HeaderWords, PACKET_SIZE};

const SOCKET: c_int = 0;

/// A fork's arguments stay in the packet, and `/proc` shows them only from anonymous memory. Zeroed
/// variables start on a page of the library's file, so the packet comes after the largest page.
const PADDING: usize = 64 * 1024;

static mut BUFFER: [u8; PADDING + PACKET_SIZE] = [0; _];

pub struct Request {
    pub header: Header,
    pub body: *mut c_char,
    pub descriptors: [c_int; 4],
}

/// None once rlit has gone.
///
/// # Safety
/// The peer is rlit, and nothing uses the last request's body any more.
pub unsafe fn receive() -> Option<Request> {
    #[repr(C)]
    struct Rights {
        length: usize,
        level_and_kind: [c_int; 2],
        descriptors: [c_int; 4],
    }
    let packet = (&raw mut BUFFER).cast::<c_char>().wrapping_add(PADDING);
    let mut rights = Rights { length: 0, level_and_kind: [0; 2], descriptors: [-1; 4] };
    let mut buffer = libc::IoVec { base: packet.cast(), length: PACKET_SIZE };
    let mut message = libc::Message {
        name: null_mut(),
        name_length: 0,
        buffers: &raw mut buffer,
        buffer_count: 1,
        control: (&raw mut rights).cast(),
        control_length: size_of::<Rights>(),
        flags: 0,
    };
    // SAFETY: every pointer in `message` is to a live buffer of the stated length.
    unsafe {
        let length = libc::recvmsg(SOCKET, &raw mut message, 0);
        let is_whole = length >= size_of::<HeaderWords>() as isize
            && message.flags == 0
            && rights.length == size_of::<Rights>();
        is_whole.then(|| Request {
            header: Header::from_words(packet.cast::<HeaderWords>().read_unaligned()),
            body: packet.add(size_of::<HeaderWords>()),
            descriptors: rights.descriptors,
        })
    }
}

pub fn answer(number: i32) {
    // SAFETY: the length is the number's.
    unsafe { libc::send(SOCKET, (&raw const number).cast(), size_of::<i32>(), libc::MSG_NOSIGNAL) };
}
