//! Call stacks. Each is written once, and records name it by its hash.

use core::ffi::{c_int, c_void};
use core::fmt::Write;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::format::{Frame, Record};
use crate::libc;
use crate::log::{self, Line, Text};

/// Making a context puts many of the driver's frames above the program's.
const DEPTH: usize = 48;
const KEPT_FRAMES: usize = 16;

/// Forgets on a collision, which costs only a repeated record.
static WRITTEN: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; 4096];

/// The first `backtrace` loads a library, which is better not done under the driver's locks.
pub fn prepare() {
    // SAFETY: there is room for one frame.
    unsafe { libc::backtrace(&mut 0, 1) };
}

/// The id of this thread's call stack, whose record has then been written.
pub fn current() -> u64 {
    let mut frames = [0; DEPTH];
    // SAFETY: the count is the array's.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), DEPTH as c_int) };
    let frames = &frames[..count.max(0) as usize];
    let mix = |hash: u64, frame: &usize| {
        (hash ^ *frame as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    let id = frames.iter().fold(1, mix);
    if WRITTEN[id as usize % WRITTEN.len()].swap(id, Relaxed) != id {
        describe(id, frames);
    }
    id
}

#[inline(never)]
fn describe(id: u64, frames: &[usize]) {
    let mut buffer = [0; 4096];
    let program = log::own_path(&mut buffer);
    let tracer = locate(current as *const () as usize).map(|(_, path)| path);
    let is_tooling = |path: &[u8]| {
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
        Some(path) == tracer || name.starts_with(b"libcuda.so") || name.starts_with(b"libcupti.so")
    };
    let mut line = Line::<{ log::LONG_LINE }>::new();
    _ = write!(line, "{}", Record::Site { id, frames: "" });
    // A return address belongs to the line after the call.
    let located = frames.iter().filter_map(|frame| locate(frame.wrapping_sub(1)));
    for (offset, path) in located.filter(|(_, path)| !is_tooling(path)).take(KEPT_FRAMES) {
        let path = if path.is_empty() { program } else { path };
        if path.len() + 20 < line.room() {
            _ = write!(line, "{}", Frame { file: Text(path), address: offset as u64 });
        }
    }
    line.send();
}

struct Search {
    address: usize,
    found: Option<(usize, &'static [u8])>,
}

/// The address within its file, and the file. `dladdr` would wait for a thread that is in a
/// library's constructor, which may itself be waiting for the driver.
fn locate(address: usize) -> Option<(usize, &'static [u8])> {
    /// # Safety
    /// `object` is as `dl_iterate_phdr` gives it, and `search` points to a `Search`.
    unsafe extern "C" fn visit(
        object: *const libc::LoadedObject,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, and hands back the pointer given below.
        let (object, search) = unsafe { (&*object, &mut *search.cast::<Search>()) };
        // SAFETY: the loader gives the table's length.
        let segments =
            unsafe { core::slice::from_raw_parts(object.segments, object.segment_count.into()) };
        let offset = search.address.wrapping_sub(object.bias);
        let holds = |segment: &libc::Segment| {
            segment.kind == libc::PT_LOAD
                && (offset as u64).wrapping_sub(segment.address) < segment.size
        };
        if segments.iter().any(holds) {
            // SAFETY: an object with a frame on this stack stays loaded.
            search.found = Some((offset, unsafe { libc::bytes(object.name) }));
        }
        search.found.is_some().into()
    }
    let mut search = Search { address, found: None };
    // SAFETY: `visit` expects a `Search`.
    unsafe { libc::dl_iterate_phdr(visit, (&raw mut search).cast()) };
    search.found
}
