//! Which pages of a mapped file a process has touched. Its page table has just those.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;

use crate::fork_server::Mapping;
use crate::text;
use crate::trace::PAGE_SIZE;

/// In an entry of `pagemap`: the page is present, or it is swapped out or being moved.
const IS_MAPPED: u64 = 0b11 << 62;
/// Each of these counts an event in which the kernel may take a file's page out of a page table.
const LOSS_COUNTERS: [&str; 3] = ["pgscan_file", "thp_split_page", "thp_file_alloc"];

/// The mappings of files.
pub fn mappings(pid: i32) -> io::Result<Vec<Mapping>> {
    let maps = fs::read(format!("/proc/{pid}/maps"))?;
    let maps = text::decode(&maps);
    Ok(maps.lines().filter(|line| line.contains('/')).filter_map(Mapping::parse).collect())
}

pub struct PageTable(File);

impl PageTable {
    pub fn open(pid: i32) -> io::Result<Self> {
        File::open(format!("/proc/{pid}/pagemap")).map(Self)
    }

    /// Sets the bit of each touched page of the mapping, by its place in the file.
    pub fn add_touched(&self, mapping: &Mapping, pages: &mut Vec<u64>) -> io::Result<()> {
        let count = ((mapping.range.end - mapping.range.start) / PAGE_SIZE) as usize;
        let mut entries = vec![[0; 8]; count];
        self.0.read_exact_at(entries.as_flattened_mut(), mapping.range.start / PAGE_SIZE * 8)?;
        let first = (mapping.offset / PAGE_SIZE) as usize;
        pages.resize(pages.len().max((first + count).div_ceil(64)), 0);
        for (page, entry) in (first..).zip(entries) {
            pages[page / 64] |=
                u64::from(u64::from_ne_bytes(entry) & IS_MAPPED != 0) << (page % 64);
        }
        Ok(())
    }
}

/// While this stays the same, no touched page has come to look untouched. None if it is unknown.
pub fn loss_count() -> Option<u64> {
    let statistics = fs::read_to_string("/proc/vmstat").ok()?;
    let counter = |name: &str| {
        let value = |line: &str| line.strip_prefix(name)?.strip_prefix(' ')?.parse::<u64>().ok();
        statistics.lines().find_map(value)
    };
    // A kernel without huge pages has only the first.
    counter(LOSS_COUNTERS[0])?;
    Some(LOSS_COUNTERS.into_iter().filter_map(counter).sum())
}
