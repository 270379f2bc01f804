//! Copies of large libraries' code and constants in 2 MiB pages, shared by all servers.
//!
//! A fork does not inherit the page tables of mapped files, so each command faults LLVM back in,
//! 64 KiB at a time, and unmaps it again. With huge pages that work all but disappears.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::mm::{self, MapFlags, ProtFlags};

use super::dependency::FileStamp;
use super::memory::Mapping;
use crate::sync::lock;

const HUGE: u64 = 2 << 20;
const BUDGET: u64 = 512 << 20;
/// Since Linux 6.1. It works on shared memory even where huge pages are off by default.
const MADV_COLLAPSE: libc::c_int = 25;

/// Whole huge pages of a process's memory that hold a file's bytes, unchanged.
pub struct Region {
    pub address: u64,
    pub protection: libc::c_int,
    pub source: Source,
    /// It is code, of which the constructors have run much. Each fork runs their destructors.
    pub is_busy_code: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Source {
    file: FileStamp,
    offset: u64,
    pub length: u64,
}

pub fn regions(pid: i32) -> Vec<Region> {
    let smaps = fs::read_to_string(format!("/proc/{pid}/smaps")).unwrap_or_default();
    // Each mapping's entry ends with its flags.
    smaps.split_inclusive("\nVmFlags:").filter_map(region).collect()
}

fn region(entry: &str) -> Option<Region> {
    let mapping = entry.lines().find_map(Mapping::parse)?;
    let (start, end) = (mapping.range.start, mapping.range.end);
    let protection = match mapping.permissions.as_str() {
        "r--p" => libc::PROT_READ,
        "r-xp" => libc::PROT_READ | libc::PROT_EXEC,
        _ => return None,
    };
    let address = start.next_multiple_of(HUGE);
    let length = (end / HUGE * HUGE).checked_sub(address).filter(|&length| length > 0)?;
    // Relocations change pages that are read-only afterwards.
    (bytes_of("Anonymous:", entry)? == 0).then_some(())?;
    if crate::trace::fork_servers::must_stay_mapped(mapping.name.as_ref()) {
        return None;
    }
    let file = FileStamp::of(&mapping.name)?;
    let offset = mapping.offset + (address - start);
    let is_busy_code =
        protection & libc::PROT_EXEC != 0 && bytes_of("Rss:", entry)? >= (end - start) / 4;
    Some(Region { address, protection, source: Source { file, offset, length }, is_busy_code })
}

fn bytes_of(field: &str, entry: &str) -> Option<u64> {
    let value = entry.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.strip_suffix(" kB")?.trim_start().parse::<u64>().ok()? << 10)
}

/// None for a copy that is being made, or could not be.
#[derive(Default)]
pub struct HugeCopies(Mutex<HashMap<Source, Option<Arc<File>>>>);

impl HugeCopies {
    pub(super) fn get(&self, region: &Region, pid: i32, may_make: bool) -> Option<Arc<File>> {
        let mut copies = lock(&self.0);
        let spent = || copies.keys().map(|source| source.length).sum::<u64>();
        if let Some(known) = copies.get(&region.source) {
            return known.clone();
        } else if !may_make || spent() + region.source.length > BUDGET {
            return None;
        }
        copies.insert(region.source, None);
        // Other servers go on forking meanwhile.
        drop(copies);
        let made = copy(region, pid).ok().map(Arc::new);
        lock(&self.0).insert(region.source, made.clone());
        made
    }
}

fn copy(region: &Region, pid: i32) -> io::Result<File> {
    let mut memory = File::open(format!("/proc/{pid}/mem"))?;
    let length = region.source.length;
    let mut copy = File::from(memfd_create("rlit-warm", MemfdFlags::CLOEXEC)?);
    copy.set_len(length)?;
    // The kernel makes a huge page only where there is a small one.
    (0..length).step_by(HUGE as usize).try_for_each(|offset| copy.write_all_at(&[0], offset))?;
    collapse(&copy, length as usize)?;
    memory.seek(SeekFrom::Start(region.address))?;
    let copied =
        io::copy(&mut io::BufReader::with_capacity(256 << 10, memory.take(length)), &mut copy)?;
    if copied == length { Ok(copy) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn collapse(file: &File, length: usize) -> io::Result<()> {
    let reserved = length + HUGE as usize;
    // SAFETY: the fixed mapping lies inside the reserved one, which nothing else knows of.
    unsafe {
        let (anywhere, access) = (std::ptr::null_mut(), ProtFlags::READ | ProtFlags::WRITE);
        let space = mm::mmap_anonymous(anywhere, reserved, ProtFlags::empty(), MapFlags::PRIVATE)?;
        let aligned = space.map_addr(|address| address.next_multiple_of(HUGE as usize));
        let is_collapsed =
            mm::mmap(aligned, length, access, MapFlags::SHARED | MapFlags::FIXED, file, 0).is_ok()
                && libc::madvise(aligned, length, MADV_COLLAPSE) == 0;
        mm::munmap(space, reserved)?;
        if is_collapsed { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a 16 MiB mapping that starts a page before a huge one.
    fn region_with(permissions: &str, resident: u64, changed: u64) -> Option<Region> {
        let file = std::env::current_exe().unwrap();
        region(&format!(
            "001ff000-011ff000 {permissions} 00003000 08:01 7    {}\n\
             Rss:    {resident} kB\nAnonymous:    {changed} kB\nVmFlags:",
            file.display()
        ))
    }

    #[test]
    fn a_region_is_the_whole_huge_pages_of_an_unchanged_file() {
        let Region { address, source, .. } = region_with("r--p", 0, 0).unwrap();
        assert_eq!((address, source.offset, source.length), (HUGE, 0x4000, 7 * HUGE));
        assert!(region_with("r--p", 4, 4).is_none());
        assert!(region_with("rw-p", 4, 0).is_none());
    }

    #[test]
    fn code_is_busy_once_a_quarter_of_it_is_resident() {
        let cases = [("r-xp", 4096), ("r-xp", 4092), ("r--p", 16384)];
        let is_busy = cases.map(|(access, kb)| region_with(access, kb, 0).unwrap().is_busy_code);
        assert_eq!(is_busy, [true, false, false]);
    }
}
