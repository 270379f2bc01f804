//! What a program's file says about it.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use memchr::memmem;
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object, ObjectSection, ReadCache};

use crate::fork_server::Refusal;
use crate::trace;

const LLVM_LIBRARIES: [&str; 3] = ["\0libLLVM", "\0libclang-cpp", "\0libMLIR"];
/// How a fatal error starts, in every tool that is linked with LLVM's libraries statically. The
/// `--version` banner would not do: vendors change it.
const LLVM_MARK: &str = "LLVM ERROR: ";
const OWN_ARCHITECTURE: Architecture =
    if cfg!(target_arch = "x86_64") { Architecture::X86_64 } else { Architecture::Aarch64 };

/// Whether the program has LLVM in it, and so is slow enough to start to be worth a trace.
pub fn is_llvm_tool(program: &Path) -> bool {
    section_has(program, ".dynstr", &LLVM_LIBRARIES)
        || section_has(program, ".rodata", &[LLVM_MARK])
}

/// Whether it is an ELF file for this machine, rather than a script.
pub fn is_native(program: &Path) -> bool {
    section_has(program, ".shstrtab", &[""])
}

/// Makes sure that the loader will give a preloaded library control before `main`.
pub fn check_can_preload(program: &Path) -> Result<(), Refusal> {
    if program.metadata()?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0 {
        return Err(Refusal::Privileged);
    }
    let names = |name| section_has(program, ".dynstr", &[name]);
    if names("\0libc.so.6\0") && names("__libc_start_main\0") {
        Ok(())
    } else {
        Err(Refusal::NotDynamic)
    }
}

/// False for anything but an ELF file for this machine.
fn section_has(program: &Path, section: &str, words: &[&str]) -> bool {
    let search = || {
        let file = ReadCache::new(trace::unobserved(|| File::open(program)).ok()?);
        let elf = ElfFile64::<Endianness, _>::parse(&file).ok()?;
        let bytes = elf.section_by_name(section)?.data().ok()?;
        let is_found = words.iter().any(|word| memmem::find(bytes, word.as_bytes()).is_some());
        Some(is_found && elf.architecture() == OWN_ARCHITECTURE)
    };
    search() == Some(true)
}
