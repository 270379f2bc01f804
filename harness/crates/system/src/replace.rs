//! Replaces a file whole, so that neither a reader nor a crash ever meets half of it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::{paths, text};

/// A link stays a link, and the file keeps its permissions. A read-only file is refused.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = paths::real(path);
    let permissions = fs::metadata(&path).ok().map(|present| present.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // The dot keeps the draft from being taken for a test.
    let draft = path.with_file_name(text::to_os(&format!(".rlit-{:016x}", fastrand::u64(..))));
    let mut file = File::create_new(&draft)?;
    let written = file
        .write_all(contents)
        .and_then(|()| permissions.map_or(Ok(()), |p| file.set_permissions(p)));
    drop(file);
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| _ = fs::remove_file(&draft))
}
