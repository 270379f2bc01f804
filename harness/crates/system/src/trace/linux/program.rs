//! What the file of a program or a library means for a trace.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, ReadCache, elf};

use super::{FileStamp, look_at};
use crate::sync::lock;
use crate::trace::FileKind;

/// Tests that build programs must not fill memory with them.
const MAX_REMEMBERED: usize = 4096;
/// The kernel reads no more of a script's first line.
const FIRST_LINE_LENGTH: usize = 256;

#[derive(Clone, Default)]
pub struct ProgramFile {
    /// It is an ELF file for this machine whose functions can be told apart.
    pub has_symbols: bool,
    /// What the kernel opens to run it: a loader, or a script's interpreter.
    pub interpreter: Option<PathBuf>,
    /// It gains rights when it starts, which the filter prevents.
    pub is_privileged: bool,
}

/// Reads each version of a file once.
pub fn inspect(path: &Path) -> ProgramFile {
    static KNOWN: Mutex<BTreeMap<FileStamp, ProgramFile>> = Mutex::new(BTreeMap::new());
    let Some(entry) = look_at(path).filter(|entry| entry.kind == FileKind::File) else {
        return ProgramFile::default();
    };
    if let Some(known) = lock(&KNOWN).get(&entry.stamp) {
        return known.clone();
    }
    let mut program = File::open(path).ok().and_then(read).unwrap_or_default();
    program.is_privileged = entry.mode & (libc::S_ISUID | libc::S_ISGID) != 0
        || rustix::fs::getxattr(path, "security.capability", &mut [0_u8; 64]).is_ok();
    let mut known = lock(&KNOWN);
    if known.len() >= MAX_REMEMBERED {
        known.clear();
    }
    known.insert(entry.stamp, program.clone());
    program
}

fn read(file: File) -> Option<ProgramFile> {
    let to_path = |name: &[u8]| PathBuf::from(OsStr::from_bytes(name));
    let mut start = [0; FIRST_LINE_LENGTH];
    file.read_at(&mut start, 0).ok()?;
    if let Some(line) = start.strip_prefix(b"#!") {
        let name = line.split(|byte| b" \t\n\0".contains(byte)).find(|word| !word.is_empty());
        return Some(ProgramFile { interpreter: name.map(to_path), ..ProgramFile::default() });
    }
    let (data, order) = (&ReadCache::new(file), LittleEndian);
    let header = elf::FileHeader64::<LittleEndian>::parse(data).ok()?;
    let mut segments = header.program_headers(order, data).ok()?.iter();
    let sections = header.section_headers(order, data).unwrap_or_default();
    Some(ProgramFile {
        has_symbols: header.e_machine(order) == elf::EM_X86_64
            && sections.iter().any(|section| section.sh_type(order) == elf::SHT_SYMTAB),
        interpreter: segments.find_map(|it| it.interpreter(order, data).ok()?).map(to_path),
        is_privileged: false,
    })
}
