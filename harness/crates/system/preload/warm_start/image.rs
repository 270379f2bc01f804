//! The program and the libraries that are loaded.

use core::ffi::{CStr, c_char, c_int, c_void};

use crate::libc::{self, Object, Segment};

fn for_each_object(mut visit: impl FnMut(&Object)) {
    unsafe extern "C" fn call(object: &Object, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: it is the pointer that was passed below.
        unsafe { (*visit.cast::<&mut dyn FnMut(&Object)>())(object) };
        0
    }
    let mut visit: &mut dyn FnMut(&Object) = &mut visit;
    // SAFETY: `visit` outlives the call.
    unsafe { libc::dl_iterate_phdr(call, (&raw mut visit).cast()) };
}

impl Object {
    fn name(&self) -> &[u8] {
        // SAFETY: the loader keeps the name as long as the object.
        unsafe { CStr::from_ptr(self.name) }.to_bytes()
    }

    fn loaded_segments(&self) -> impl Iterator<Item = &Segment> {
        // SAFETY: the loader keeps the program headers as long as the object.
        let segments =
            unsafe { core::slice::from_raw_parts(self.segments, self.segment_count.into()) };
        segments.iter().filter(|segment| segment.kind == libc::PT_LOAD)
    }
}

/// Writes each object's path and a NUL, and gives the length.
pub unsafe fn list_libraries(packet: *mut u8, size: usize) -> usize {
    let mut length = 0;
    for_each_object(|object| {
        let count = object.name().len() + 1;
        if length + count <= size {
            // SAFETY: there is room, as just checked.
            unsafe { packet.add(length).copy_from_nonoverlapping(object.name.cast(), count) };
            length += count;
        }
    });
    length
}

/// Whether a constructor may have stored the arguments, and would go on seeing them.
pub fn has_kept(argv: *mut *mut c_char) -> bool {
    let mut is_kept = false;
    for_each_object(|object| {
        let file = object.name().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let is_glibc = [b"libc.so".as_slice(), b"ld-linux", b"libdl.so"]
            .iter()
            .any(|start| file.starts_with(start));
        for segment in
            object.loaded_segments().filter(|segment| !is_glibc && segment.flags & libc::PF_W != 0)
        {
            let start = object.base + segment.address;
            let words =
                (start.next_multiple_of(8)..(start + segment.size).saturating_sub(7)).step_by(8);
            // SAFETY: the segment is mapped and readable, and the address is aligned.
            is_kept |= words
                .into_iter()
                .any(|word| unsafe { (word as *const usize).read_volatile() } == argv as usize);
        }
    });
    is_kept
}

/// Puts `copy` in the place of the same bytes. Gives 1, or -1 if that failed.
pub unsafe fn remap([address, length]: [usize; 2], protection: c_int, copy: c_int) -> i32 {
    // SAFETY: the memory is read-only, and keeps its contents.
    unsafe {
        if libc::mmap(address, length, protection, libc::MAP_PRIVATE | libc::MAP_FIXED, copy, 0)
            != address
        {
            return -1;
        }
        libc::madvise(address, length, libc::MADV_HUGEPAGE);
    }
    1
}
