//! Resolves lazily bound calls once in the server, instead of once in each fork.
//!
//! `LD_BIND_NOW` would do that too, but it stays in force for the tool's own `dlopen`. A call whose
//! target is in any doubt is left for the loader to resolve, as in a cold start.

use core::ffi::{CStr, c_char};

use crate::image;
use crate::libc::{self, Object};

const JUMP_SLOT: u32 = if cfg!(target_arch = "x86_64") { 7 } else { 1026 };
/// Lower version numbers mean "none".
const FIRST_VERSION: u16 = 2;

#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: isize,
}

#[repr(C)]
struct Symbol {
    name: u32,
    info: u8,
    /// Not 0 if its visibility or its calling convention is special.
    other: u8,
    section: u16,
    value: usize,
    size: usize,
}

/// `Elf64_Verneed`: the versions that are needed from one library.
#[repr(C)]
struct NeededFile {
    revision_and_count: [u16; 2],
    file: u32,
    first_version: u32,
    next: u32,
}

/// `Elf64_Vernaux`.
#[repr(C)]
struct NeededVersion {
    hash: u32,
    flags: u16,
    number: u16,
    name: u32,
    next: u32,
}

/// `Elf64_Verdef`. At `first_name` is the offset of its name.
#[repr(C)]
struct DefinedVersion {
    revision_and_flags: [u16; 2],
    number: u16,
    count: u16,
    hash: u32,
    first_name: u32,
    next: u32,
}

/// Binds the first `objects`. Later ones come from `dlopen`, and look symbols up in another order.
pub fn bind_calls(objects: usize) {
    let mut seen = 0;
    image::for_each_object(|object| {
        seen += 1;
        let is_bound = object.has_flag(libc::DT_FLAGS, libc::DF_BIND_NOW | libc::DF_SYMBOLIC)
            || object.has_flag(libc::DT_FLAGS_1, libc::DF_1_NOW)
            || object.dynamic(libc::DT_BIND_NOW).or(object.dynamic(libc::DT_SYMBOLIC)).is_some();
        if seen <= objects && !is_bound {
            bind_object(object);
        }
    });
    // SAFETY: it has no precondition. This forgets the look-ups that failed.
    unsafe { libc::dlerror() };
}

fn bind_object(object: &Object) -> Option<()> {
    let relocations = object.table(libc::DT_JMPREL)? as *const Relocation;
    let count = object.dynamic(libc::DT_PLTRELSZ)? / size_of::<Relocation>();
    let symbols = object.table(libc::DT_SYMTAB)? as *const Symbol;
    let strings = object.table(libc::DT_STRTAB)? as *const c_char;
    let versions = object.table(libc::DT_VERSYM).map(|table| table as *const u16);
    let version_tables = [libc::DT_VERNEED, libc::DT_VERDEF].map(|tag| object.table(tag));
    // SAFETY: the loader has used these tables, and it keeps lazily bound slots writable.
    unsafe {
        for relocation in core::slice::from_raw_parts(relocations, count) {
            let index = relocation.symbol as usize;
            let symbol = &*symbols.add(index);
            // For such a symbol `dlsym` gives the very stub that jumps through this slot.
            let is_own_stub = symbol.section == 0 && symbol.value != 0;
            if relocation.kind != JUMP_SLOT || symbol.other != 0 || is_own_stub {
                continue;
            }
            let name = strings.add(symbol.name as usize);
            let target = libc::dlsym(libc::RTLD_DEFAULT, name);
            let number = versions.map_or(0, |versions| *versions.add(index) & 0x7fff);
            // `dlsym` takes a symbol's newest version, where the loader may take an older one.
            let is_certain = if number < FIRST_VERSION {
                CStr::from_ptr(name).to_bytes().starts_with(b"_Z")
            } else {
                version_name(version_tables, number).is_some_and(|version| {
                    libc::dlvsym(libc::RTLD_DEFAULT, name, strings.add(version as usize)) == target
                })
            };
            if is_certain && !target.is_null() {
                *((object.base + relocation.offset) as *mut usize) = target as usize;
            }
        }
    }
    Some(())
}

/// The offset of a version's name among the object's strings.
///
/// # Safety
/// The addresses are those of a loaded object's `DT_VERNEED` and `DT_VERDEF`.
unsafe fn version_name([needed, defined]: [Option<usize>; 2], number: u16) -> Option<u32> {
    /// The entries of a list in which each has the distance to the next.
    ///
    /// # Safety
    /// `first` starts such a list, which stays mapped.
    unsafe fn list<T: 'static>(
        first: Option<usize>,
        next: fn(&T) -> u32,
    ) -> impl Iterator<Item = (usize, &'static T)> {
        // SAFETY: the caller's promise.
        let entry = |address: usize| (address, unsafe { &*(address as *const T) });
        core::iter::successors(first.map(entry), move |&(address, last)| {
            (next(last) != 0).then(|| entry(address + next(last) as usize))
        })
    }
    // SAFETY: the caller's promise.
    unsafe {
        for (address, file) in list::<NeededFile>(needed, |file| file.next) {
            let first = Some(address + file.first_version as usize);
            let mut versions = list::<NeededVersion>(first, |version| version.next);
            if let Some((_, version)) = versions.find(|(_, version)| version.number == number) {
                return Some(version.name);
            }
        }
        let (address, version) = list::<DefinedVersion>(defined, |version| version.next)
            .find(|(_, version)| version.number == number)?;
        Some(*((address + version.first_name as usize) as *const u32))
    }
}
