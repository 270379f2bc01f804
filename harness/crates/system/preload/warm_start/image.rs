//! The program and the libraries that are loaded.

use core::ffi::{CStr, c_int, c_void};
use core::ops::Range;

use crate::libc::{self, Object, Segment};

/// In the order in which they were loaded.
pub fn for_each_object(mut visit: impl FnMut(&Object)) {
    /// # Safety
    /// `visit` is the pointer that is passed below.
    unsafe extern "C" fn call(object: &Object, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the caller's promise.
        unsafe { (*visit.cast::<&mut dyn FnMut(&Object)>())(object) };
        0
    }
    let mut visit: &mut dyn FnMut(&Object) = &mut visit;
    // SAFETY: `visit` outlives the call.
    unsafe { libc::dl_iterate_phdr(call, (&raw mut visit).cast()) };
}

impl Object {
    fn segments(&self) -> &[Segment] {
        // SAFETY: the loader keeps the program headers as long as the object.
        unsafe { core::slice::from_raw_parts(self.segments, self.segment_count.into()) }
    }

    fn file_name(&self) -> &[u8] {
        // SAFETY: the loader keeps the name as long as the object.
        let path = unsafe { CStr::from_ptr(self.name) }.to_bytes();
        path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
    }

    pub fn is_glibc(&self) -> bool {
        self.file_name() == b"libc.so.6"
    }

    /// The memory that stays writable once the object is loaded.
    fn variables(&self) -> impl Iterator<Item = Range<usize>> {
        let fixed = self.segments().iter().find(|segment| segment.kind == libc::PT_GNU_RELRO);
        let fixed = fixed.map_or(0..0, |segment| segment.address..segment.address + segment.size);
        let is_data =
            |segment: &&Segment| segment.kind == libc::PT_LOAD && segment.flags & libc::PF_W != 0;
        let ranges = self.segments().iter().filter(is_data).map(move |segment| {
            let start = if fixed.contains(&segment.address) { fixed.end } else { segment.address };
            self.base + start..self.base + segment.address + segment.size
        });
        ranges.filter(|range| !range.is_empty())
    }

    /// The value of an entry of the dynamic section.
    pub fn dynamic(&self, tag: usize) -> Option<usize> {
        let section = self.segments().iter().find(|segment| segment.kind == libc::PT_DYNAMIC)?;
        let entries = (self.base + section.address) as *const [usize; 2];
        // SAFETY: the section is mapped, and ends with the tag 0.
        let entries = (0..).map(|index| unsafe { *entries.add(index) });
        entries
            .take_while(|entry| entry[0] != 0)
            .find(|entry| entry[0] == tag)
            .map(|entry| entry[1])
    }

    /// The same for an address, which glibc has relocated in place for only some tags.
    pub fn table(&self, tag: usize) -> Option<usize> {
        self.dynamic(tag).map(|value| if value < self.base { self.base + value } else { value })
    }

    pub fn has_flag(&self, tag: usize, flag: usize) -> bool {
        self.dynamic(tag).is_some_and(|flags| flags & flag != 0)
    }
}

pub fn count_objects() -> usize {
    let mut count = 0;
    for_each_object(|_| count += 1);
    count
}

/// The loader grants `-z initfirst` to one library. Before glibc 2.34, libpthread takes it.
pub fn is_initialised_first() -> bool {
    let mut claims = 0;
    for_each_object(|object| {
        claims += usize::from(object.has_flag(libc::DT_FLAGS_1, libc::DF_1_INITFIRST));
    });
    claims == 1
}

/// The one word of glibc's own variables that has this value.
pub fn find_in_glibc(value: c_int) -> Option<*mut c_int> {
    let (mut found, mut count) = (None, 0);
    for_each_object(|object| {
        for data in object.variables().filter(|_| object.is_glibc()) {
            for word in (data.start.next_multiple_of(4)..data.end - 3).step_by(4) {
                // SAFETY: the segment is mapped and readable, and the address is aligned.
                if unsafe { (word as *const c_int).read_volatile() } == value {
                    (found, count) = (Some(word as *mut c_int), count + 1);
                }
            }
        }
    });
    found.filter(|_| count == 1)
}

/// The start and the length of the tool's variables. glibc's own are left out: they hold `argc`,
/// which each fork sets, and seeds.
pub fn for_each_static_data(mut visit: impl FnMut(usize, usize)) {
    for_each_object(|object| {
        let is_runtime = object.is_glibc()
            || object.file_name().starts_with(b"ld-linux")
            || object.has_flag(libc::DT_FLAGS_1, libc::DF_1_INITFIRST);
        for data in object.variables().filter(|_| !is_runtime) {
            visit(data.start, data.len());
        }
    });
}

/// Maps `copy` over the memory at `address`. False if that failed.
///
/// # Safety
/// The memory is read-only, and `copy` has the same bytes.
pub unsafe fn remap(address: usize, length: usize, protection: c_int, copy: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_FIXED;
        let is_mapped = libc::mmap(address, length, protection, flags, copy, 0) == address;
        libc::madvise(address, length, libc::MADV_HUGEPAGE);
        is_mapped
    }
}
