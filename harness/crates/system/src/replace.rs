//! Replaces a file whole, so that neither a reader nor a crash ever meets half of it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::paths;

/// A link stays a link, and the file keeps its permissions. A read-only file is refused.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = paths::real(path);
    let permissions = fs::metadata(&path).ok().map(|present| present.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // The dot keeps the draft from being taken for a test. `create_new` lets the umask set its mode.
    let mut draft = tempfile::Builder::new()
        .prefix(".rlit-")
        .make_in(path.parent().unwrap_or(&path), |draft| File::create_new(draft))?;
    draft.as_file_mut().write_all(contents)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    Ok(draft.into_temp_path().persist(&path)?)
}
