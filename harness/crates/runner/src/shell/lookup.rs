//! Finds the program that a command names, and decides whether a built-in may stand in for it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use system::{os, paths, text};

/// The LLVM utilities that rlit has built in.
pub const UTILITIES: [&str; 4] = ["FileCheck", "not", "count", "split-file"];

pub fn find(name: &str, folder: &Path, search_path: &str) -> Option<PathBuf> {
    let beside =
        name.starts_with('.').then(|| text::join(folder, name)).filter(|path| path.is_file());
    beside.or_else(|| paths::which(name, search_path))
}

/// Which utility `name` is, if it is one, and `found` is LLVM's program rather than a namesake.
/// `own_folder` holds what the test has made.
pub fn utility(name: &str, found: Option<&Path>, own_folder: &Path) -> Option<&'static str> {
    let utility = utility_named(name)?;
    let Some(found) = found else { return (!name.contains(['/', '\\'])).then_some(utility) };
    let real = os::canonicalize(found).ok()?;
    // `count` and `not` are likely names for other programs, so they must be found beside FileCheck.
    let is_among_llvms = || {
        let folder = text::from_os(real.parent().unwrap_or(&real));
        utility == "FileCheck" || paths::which("FileCheck", &folder).is_some() || is_rlit(&real)
    };
    (!found.starts_with(own_folder) && is_machine_code(&real) && is_among_llvms())
        .then_some(utility)
}

/// Sees through folders, `-22`, and on Windows `.exe` and letter case.
fn utility_named(name: &str) -> Option<&'static str> {
    let file = name.rsplit(|c| c == '/' || (os::IS_WINDOWS && c == '\\')).next()?;
    let file = if os::IS_WINDOWS { &file.to_lowercase() } else { file };
    let stem = file.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(file);
    let is_version = |end: &str| {
        !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    let stem =
        stem.rsplit_once('-').filter(|(_, end)| is_version(end)).map_or(stem, |(stem, _)| stem);
    UTILITIES
        .into_iter()
        .find(|utility| stem == *utility || (os::IS_WINDOWS && stem.eq_ignore_ascii_case(utility)))
}

fn is_machine_code(program: &Path) -> bool {
    let mut start = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(
            &start,
            b"\x7fELF" | [b'M', b'Z', ..] | b"\xcf\xfa\xed\xfe" | b"\xca\xfe\xba\xbe"
        )
}

pub fn is_rlit(program: &Path) -> bool {
    std::env::current_exe().is_ok_and(|own| paths::real(&own) == paths::real(program))
}
