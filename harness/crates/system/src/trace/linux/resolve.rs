//! Follows a path as the kernel is about to, for another process.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::FileStamp;
use crate::trace::{FileEntry, FileKind, PAGE_SIZE};

/// The kernel's limit.
const MAX_LINKS: usize = 40;

/// What is at `path` now, without following a link there.
pub fn look_at(path: &Path) -> Option<FileEntry> {
    let found = path.symlink_metadata().ok()?;
    let kind = match found.mode() & libc::S_IFMT {
        libc::S_IFREG => FileKind::File,
        libc::S_IFDIR => FileKind::Folder,
        libc::S_IFLNK => FileKind::Link,
        _ => FileKind::Special,
    };
    Some(FileEntry { kind, mode: found.mode(), size: found.len(), stamp: FileStamp::from(&found) })
}

/// Where a path leads.
pub struct Resolved {
    /// With no link in it, unless that is its last part.
    pub path: PathBuf,
    pub found: Option<FileEntry>,
    /// If not, `path` is the folder that is missing on the way.
    pub is_complete: bool,
    /// The links that were followed, and the folders that were entered or that `..` has left.
    pub passed: Vec<(PathBuf, Option<FileEntry>)>,
}

/// `path` is absolute, and `/proc/self` in it stands for `thread`. `folders` are known to be no
/// links, and gains those that are passed.
pub fn resolve(
    path: &Path,
    follows_link: bool,
    thread: i32,
    folders: &mut HashSet<OsString>,
) -> Resolved {
    let parts = |path: &Path| {
        let parts = path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/');
        parts.map(|part| OsStr::from_bytes(part).to_owned()).collect::<Vec<_>>()
    };
    let (mut left, mut real, mut passed) = (parts(path), PathBuf::from("/"), Vec::new());
    let mut links = 0;
    while let Some(part) = left.pop() {
        match part.as_bytes() {
            b"" | b"." => continue,
            b".." => {
                passed.push((real.clone(), look_at(&real)));
                real.pop();
                continue;
            }
            b"self" | b"thread-self" if real == Path::new("/proc") => real.push(thread.to_string()),
            _ => real.push(part),
        }
        if !left.is_empty() && folders.contains(real.as_os_str()) {
            continue;
        }
        let found = look_at(&real);
        let kind = found.map(|found| found.kind);
        if kind == Some(FileKind::Link)
            && (follows_link || !left.is_empty())
            && links < MAX_LINKS
            && let Ok(target) = fs::read_link(&real)
        {
            links += 1;
            passed.push((real.clone(), found));
            real.pop();
            if target.is_absolute() {
                real = PathBuf::from("/");
            }
            left.extend(parts(&target));
        } else if left.is_empty() || kind != Some(FileKind::Folder) {
            let is_complete = left.iter().all(|part| part.is_empty());
            return Resolved { path: real, found, is_complete, passed };
        } else {
            passed.push((real.clone(), found));
            folders.insert(real.clone().into_os_string());
        }
    }
    Resolved { found: look_at(&real), path: real, is_complete: true, passed }
}

/// Makes `name` absolute, where it starts at one of the thread's descriptors or at `AT_FDCWD`.
pub fn absolute(name: PathBuf, folder: i32, thread: i32) -> io::Result<PathBuf> {
    if name.is_absolute() {
        return Ok(name);
    }
    let link = match folder {
        libc::AT_FDCWD => format!("/proc/{thread}/cwd"),
        _ => format!("/proc/{thread}/fd/{folder}"),
    };
    // What has no path, such as a pipe, so stays below `/proc`.
    let start = Path::new("/proc").join(fs::read_link(link)?);
    Ok(if name.as_os_str().is_empty() { start } else { start.join(name) })
}

/// The C string at `address` in the thread's memory.
pub fn read_path(thread: i32, mut address: u64) -> io::Result<PathBuf> {
    const USUAL_LENGTH: u64 = 256;
    let mut path = Vec::new();
    while path.len() < libc::PATH_MAX as usize {
        let part = read_memory(thread, address, USUAL_LENGTH.min(PAGE_SIZE - address % PAGE_SIZE))?;
        let end = memchr::memchr(0, &part);
        path.extend_from_slice(&part[..end.unwrap_or(part.len())]);
        if end.is_some() {
            return Ok(OsString::from_vec(path).into());
        }
        address += part.len() as u64;
    }
    Err(io::Error::from_raw_os_error(libc::ENAMETOOLONG))
}

pub fn read_memory(thread: i32, address: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0_u8; length as usize];
    let own = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    let theirs = libc::iovec { iov_base: address as *mut _, iov_len: bytes.len() };
    // SAFETY: `own` describes `bytes`; the other address is not rlit's to use.
    match unsafe { libc::process_vm_readv(thread, &own, 1, &theirs, 1, 0) } {
        ..0 => Err(io::Error::last_os_error()),
        count if count as u64 == length => Ok(bytes),
        _ => Err(io::Error::from_raw_os_error(libc::EFAULT)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_followed_up_to_what_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("a/b")).unwrap();
        std::os::unix::fs::symlink("a/b", root.join("link")).unwrap();
        std::os::unix::fs::symlink("loop", root.join("loop")).unwrap();
        let follow = |path: &str, follows_link| {
            let found = resolve(&root.join(path), follows_link, 1, &mut HashSet::new());
            let short = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
            let passed = found.passed.iter().filter(|it| it.0.starts_with(&root) && it.0 != root);
            let passed = Vec::from_iter(passed.map(|it| short(&it.0)));
            (short(&found.path), found.is_complete, passed.join(" "))
        };
        assert_eq!(follow("link", false), ("link".into(), true, "".into()));
        assert_eq!(follow("link/", false), ("a/b".into(), true, "link a a/b".into()));
        assert_eq!(follow("link/../x", true), ("a/x".into(), true, "link a a/b a/b".into()));
        assert_eq!(follow("a/no/such/file", true), ("a/no".into(), false, "a".into()));
        assert_eq!(follow("loop", true).0, "loop");
    }
}
