//! Finds the program that a command names, and decides whether a built-in may stand in for it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use memchr::memmem;
use suite::shell::Word;
use system::os::{self, Environment};
use system::sync::lock;
use system::{host, paths, text, trouble};

/// The LLVM utilities that rlit has built in.
pub const UTILITIES: [&str; 4] = ["FileCheck", "not", "count", "split-file"];

/// For each of `UTILITIES`, texts that LLVM's program has held since it behaves as the built-in does.
const FINGERPRINTS: [&[&str]; 4] = [
    &["FILECHECK_OPTS", "allow-unused-prefixes", "FileCheck command line: "],
    &["unable to find `", "LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"],
    &["usage: %s <expected line count>", "%s: invalid count argument '%s'"],
    &["no part separator was found", "Don't preserve line numbers (default)"],
];
/// A program's texts come before its debug information, which can be far larger than this.
const SEARCHED_BYTES: u64 = 64 << 20;

/// Whose program a file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Maker {
    Llvm,
    Rlit,
    Other,
}

/// A name that starts with a dot may be a file in `folder`.
pub fn find(name: &str, folder: &Path, search_path: &str) -> Option<PathBuf> {
    let beside =
        name.starts_with('.').then(|| text::join(folder, name)).filter(|path| path.is_file());
    beside.or_else(|| paths::which(name, search_path))
}

/// Which utility `name` is, if the program `found` for it is LLVM's, rlit's own, or absent.
/// `own_folder` holds what the test has made.
pub fn utility(name: &str, found: Option<&Path>, own_folder: &Path) -> Option<&'static str> {
    let utility = utility_named(name)?;
    let is_replaceable = match found {
        None => !name.contains(['/', '\\']),
        Some(found) => !found.starts_with(own_folder) && maker(found) != Maker::Other,
    };
    is_replaceable.then_some(UTILITIES[utility])
}

/// Whether `echo` is absent or the system's, rather than a project's program of that name.
pub fn is_system_echo(found: Option<&Path>) -> bool {
    found.and_then(Path::parent).is_none_or(|it| it == Path::new("/bin") || it.ends_with("usr/bin"))
}

/// Whether a program with the name of a utility is rlit or its `FileCheck`.
pub fn is_rlit(program: &Path) -> bool {
    maker(program) == Maker::Rlit
}

/// Whether a program, under any name, is the one that this process runs.
pub fn is_own_program(program: &Path) -> bool {
    static RLIT: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::current_exe().ok().map(|own| paths::real(&own)));
    *RLIT == Some(paths::real(program))
}

/// Whether a program that looks for LLVM's utilities would find one of rlit's.
pub fn reaches_rlit(environment: &Environment) -> bool {
    let is_rlits = |name| paths::find_program(name, environment).is_some_and(|it| is_rlit(&it));
    is_rlits("FileCheck") || is_rlits("not")
}

/// The position in `UTILITIES`. Sees through folders, `-22`, and on Windows `.exe` and letter case.
fn utility_named(name: &str) -> Option<usize> {
    let word = Word::plain(host::program_name(name));
    let stem = Some(word.program()).filter(|stem| word.text.starts_with(stem))?;
    UTILITIES.iter().position(|utility| {
        stem == *utility || (host::PATHS_IGNORE_CASE && stem.eq_ignore_ascii_case(utility))
    })
}

/// Reads each version of a file once. A file that cannot be read is a stranger's.
fn maker(program: &Path) -> Maker {
    type Version = (u64, u64, Option<SystemTime>);
    static KNOWN: Mutex<BTreeMap<PathBuf, (Version, Maker)>> = Mutex::new(BTreeMap::new());
    let known = || lock(&KNOWN);

    let Some(file) = program.metadata().ok().filter(|file| os::is_executable(program, file)) else {
        return Maker::Other;
    };
    let version = (os::file_number(&file), file.len(), file.modified().ok());
    if let Some(&(_, maker)) = known().get(program).filter(|(seen, _)| *seen == version) {
        return maker;
    }
    let Some(utility) = utility_named(&text::from_os(program)) else { return Maker::Other };
    let maker = if is_own_program(program) {
        Ok(Maker::Rlit)
    } else {
        File::open(program).and_then(|file| read_maker(file, FINGERPRINTS[utility]))
    };
    let Ok(maker) = maker else { return Maker::Other };
    known().insert(program.to_owned(), (version, maker));
    maker
}

fn read_maker(program: impl Read, fingerprint: &[&str]) -> io::Result<Maker> {
    const BLOCK: u64 = 64 * 1024;
    /// Longer than any text that is looked for.
    const OVERLAP: usize = 64;
    let (mut program, mut window) = (program.take(SEARCHED_BYTES), Vec::new());
    let mut missing = fingerprint.to_vec();
    program.by_ref().take(4).read_to_end(&mut window)?;
    // ELF, PE and Mach-O. A script is a wrapper, whatever it quotes.
    let magics: [&[u8]; 4] = [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    if !magics.iter().any(|magic| window.starts_with(magic)) {
        return Ok(Maker::Other);
    }
    let mut is_rlits = false;
    while program.by_ref().take(BLOCK).read_to_end(&mut window)? > 0 {
        let has = |wanted: &str| memmem::find(&window, wanted.as_bytes()).is_some();
        is_rlits |= has(trouble::VARIABLE);
        missing.retain(|wanted| !has(wanted));
        window.drain(..window.len().saturating_sub(OVERLAP));
    }
    Ok(match missing[..] {
        [] if is_rlits => Maker::Rlit,
        [] => Maker::Llvm,
        _ => Maker::Other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_have_a_folder_and_a_version() {
        let names = ["/a/FileCheck-22", "not", "split-file-18.1", "count-words", "my-not"];
        assert_eq!(names.map(utility_named), [Some(0), Some(1), Some(3), None, None]);
    }

    #[test]
    fn a_program_needs_the_whole_fingerprint_wherever_it_lies() {
        for fingerprint in FINGERPRINTS {
            let maker = |program: String| read_maker(program.as_bytes(), fingerprint).unwrap();
            let texts = fingerprint.join("\0");
            for padding in [0, 65_510, 65_530] {
                let start = format!("\x7fELF{}", "\0".repeat(padding));
                assert_eq!(maker(format!("{start}{texts}")), Maker::Llvm);
                assert_eq!(maker(format!("{start}{texts}{}", trouble::VARIABLE)), Maker::Rlit);
                assert_eq!(maker(format!("{start}{}", &texts[2..])), Maker::Other);
            }
            assert_eq!(maker(format!("#!/bin/sh\n{texts}")), Maker::Other);
        }
    }
}
