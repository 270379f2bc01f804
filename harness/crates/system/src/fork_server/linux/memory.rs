//! The memory of a stopped child.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use crate::text;

/// One line of `/proc/PID/maps`.
pub struct Mapping {
    pub range: Range<u64>,
    /// Such as `rw-p`.
    pub permissions: String,
    pub offset: u64,
    /// A path, a name such as `[heap]`, or nothing.
    pub name: String,
}

impl Mapping {
    pub fn parse(line: &str) -> Option<Self> {
        let number = |text| u64::from_str_radix(text, 16).ok();
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-')?;
        Some(Self {
            range: number(start)?..number(end)?,
            permissions: fields.next()?.to_owned(),
            offset: number(fields.next()?)?,
            name: fields.nth(2).unwrap_or_default().trim_start().to_owned(),
        })
    }
}

pub struct Memory {
    pid: i32,
    file: File,
}

impl Memory {
    pub fn open(pid: i32) -> io::Result<Self> {
        Ok(Self {
            pid,
            file: File::options().read(true).write(true).open(format!("/proc/{pid}/mem"))?,
        })
    }

    pub fn mappings(&self) -> io::Result<Vec<Mapping>> {
        let maps = fs::read(format!("/proc/{}/maps", self.pid))?;
        Ok(text::decode(&maps).lines().filter_map(Mapping::parse).collect())
    }

    /// The aligned words that `range` touches.
    pub fn read_words(&self, range: &Range<u64>) -> io::Result<Vec<u64>> {
        let start = range.start / 8 * 8;
        let mut bytes = vec![0; (range.end.next_multiple_of(8) - start) as usize];
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect())
    }

    pub fn read_path(&self, address: u64) -> io::Result<PathBuf> {
        let mut bytes = vec![0; libc::PATH_MAX as usize];
        let length = self.file.read_at(&mut bytes, address)?;
        bytes.truncate(memchr::memchr(0, &bytes[..length]).ok_or(io::ErrorKind::InvalidFilename)?);
        Ok(OsString::from_vec(bytes).into())
    }

    /// Makes the function at `address` raise SIGTRAP.
    pub fn set_breakpoint(&self, address: u64) -> io::Result<()> {
        let instruction: u32 = if cfg!(target_arch = "x86_64") { 0xcccc_cccc } else { 0xd420_0000 };
        self.file.write_all_at(&instruction.to_le_bytes(), address)
    }
}
