//! Path arithmetic and program look-up, by lit's rules.

use std::path::{Component, Path, PathBuf};

use crate::{host, os, text};

/// Removes `.` and `..` without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            Component::ParentDir if normal.has_root() => {}
            other => normal.push(other),
        }
    }
    normal
}

/// The path from the root, normalized. Links stay.
pub fn absolute(path: &Path) -> PathBuf {
    normalize(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// Follows links as far as the path exists.
pub fn real(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|prefix| Some((prefix, dunce::canonicalize(prefix).ok()?)));
    match existing {
        Some((prefix, resolved)) => {
            normalize(&resolved.join(path.strip_prefix(prefix).unwrap_or(path)))
        }
        None => absolute(path),
    }
}

/// The spelling under which lit knows a folder. On Windows a substituted drive stays, since it is
/// there to keep paths short.
pub fn identity(path: &Path) -> PathBuf {
    if cfg!(windows) { absolute(path) } else { real(path) }
}

/// The way from `base` to `path`; both are absolute.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_owned();
    }
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// How a message names a file: from the current folder, if it is below that.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().map(|here| identity(&here)).unwrap_or_default();
    let path = normalize(path);
    text::from_os(
        path.strip_prefix(here).ok().filter(|rest| *rest != Path::new("")).unwrap_or(&path),
    )
}

/// Finds `name` in the folders of `search_path`. As in lit, any file will do: one that is not
/// executable is an error later, not a reason to look further.
pub fn which(name: &str, search_path: &str) -> Option<PathBuf> {
    let named = text::to_path(name);
    let with_extension = |stem: &Path| {
        os::program_extensions().iter().find_map(|extension| {
            let mut candidate = stem.as_os_str().to_owned();
            candidate.push(extension);
            Path::new(&candidate).metadata().is_ok_and(|found| !found.is_dir()).then_some(candidate)
        })
    };
    let found = if named.has_root() {
        if named.is_file() { Some(named.into_os_string()) } else { with_extension(&named) }
    } else {
        let search_path = if search_path.is_empty() { os::DEFAULT_PATH } else { search_path };
        search_path
            .split(host::PATH_SEPARATOR)
            .find_map(|dir| with_extension(&text::to_path(dir).join(&named)))
    };
    found.map(|program| absolute(Path::new(&program)))
}

/// Finds `name` on the `PATH` of `environment`.
pub fn find_program(name: &str, environment: &os::Environment) -> Option<PathBuf> {
    which(name, environment.get("PATH").map_or("", String::as_str))
}

/// The program at `path`, which may lack its `.exe`.
pub fn program_at(path: &Path) -> Option<PathBuf> {
    which(&text::from_os(std::path::absolute(path).ok()?), "")
}

/// Finds `name` on rlit's own `PATH`.
pub fn which_on_own_path(name: &str) -> Option<PathBuf> {
    which(name, &text::from_os(std::env::var_os("PATH").unwrap_or_default()))
}
