//! Decides from a program's file whether it may be started warm.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use elf::ElfStream;
use elf::endian::NativeEndian;
use memchr::memmem;
use system::os::FileStamp;

const LLVM_LIBRARIES: [&str; 3] = ["\0libLLVM", "\0libclang-cpp", "\0libMLIR"];
/// How a fatal error starts, in every tool that is linked with LLVM's libraries statically. The
/// `--version` banner would not do: vendors change it.
const LLVM_MARK: &str = "LLVM ERROR: ";
/// These runtimes set themselves up for one process id, before `main`.
const SANITIZERS: [&str; 6] =
    ["san_init\0", "san.so", "\0__sanitizer_", "\0__ubsan_", "\0libclang_rt.", "\0__llvm_profile"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Llvm,
    /// Not LLVM's, but the suite asks for it by name.
    Invited,
}

/// An error says why the program must start cold.
pub fn vet(path: &Path, is_invited: bool) -> Result<Kind, &'static str> {
    if FileStamp::of(path).is_none_or(|stamp| stamp.is_privileged) {
        return Err("it is setuid, setgid or gone");
    }
    let Some(mut elf) =
        File::open(path).ok().and_then(|file| ElfStream::<NativeEndian, _>::open_stream(file).ok())
    else {
        return Err("it is not an ELF program");
    };
    let own_machine =
        if cfg!(target_arch = "x86_64") { elf::abi::EM_X86_64 } else { elf::abi::EM_AARCH64 };
    let is_native = elf.ehdr.e_machine == own_machine && elf.ehdr.class == elf::file::Class::ELF64;
    let mut section = |name| {
        elf.section_header_by_name(name)
            .ok()
            .flatten()
            .map(|header| (header.sh_offset, header.sh_size))
    };
    let (names, constants, counters) =
        (section(".dynstr"), section(".rodata"), section("__llvm_prf_cnts"));
    let has = |section: Option<(u64, u64)>, words: &[&str]| {
        section.is_some_and(|range| holds_any(path, range, words))
    };
    if !is_native || !has(names, &["\0libc.so.6\0"]) || !has(names, &["__libc_start_main\0"]) {
        Err("it is not linked dynamically with this machine's glibc")
    } else if counters.is_some() || has(names, &SANITIZERS) {
        Err("it is built with a sanitizer or for profiling")
    } else if has(names, &LLVM_LIBRARIES) || has(constants, &[LLVM_MARK]) {
        Ok(Kind::Llvm)
    } else {
        is_invited.then_some(Kind::Invited).ok_or("it is not one of LLVM's tools")
    }
}

/// A library's name is enough to tell a sanitizer that the program only loads.
pub fn is_sanitizer_runtime(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    name.contains("san.so") || name.starts_with("libclang_rt.")
}

fn holds_any(path: &Path, (offset, size): (u64, u64), words: &[&str]) -> bool {
    const BLOCK: u64 = 1 << 20;
    const OVERLAP: u64 = 64;
    let Ok(mut file) = File::open(path) else { return false };
    let mut block = Vec::new();
    (0..size)
        .step_by(BLOCK as usize)
        .map_while(|start| {
            block.clear();
            file.seek(SeekFrom::Start(offset.checked_add(start)?)).ok()?;
            file.by_ref()
                .take((BLOCK + OVERLAP).min(size - start))
                .read_to_end(&mut block)
                .ok()
                .filter(|&length| length > 0)?;
            Some(words.iter().any(|word| memmem::find(&block, word.as_bytes()).is_some()))
        })
        .any(|is_found| is_found)
}
