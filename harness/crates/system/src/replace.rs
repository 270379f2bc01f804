//! Replaces a file whole, so that neither a reader nor a crash ever meets half of it.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{os, paths};

/// A link stays a link, and the file keeps its permissions. A read-only file is refused.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = paths::real(path);
    let (draft, present) = draft_beside(&path, contents)?;
    finish(draft, present, &path)
}

/// As `replace_file`, for a user's file, which keeps its owner and group too. Only root can give a
/// file away, so anyone else's is overwritten in place.
pub fn rewrite_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = paths::real(path);
    let (draft, present) = draft_beside(&path, contents)?;
    if present.as_ref().is_none_or(|present| os::copy_owner(present, draft.as_file()).is_ok()) {
        return finish(draft, present, &path);
    }
    drop(draft);
    let mut file = File::options().write(true).open(&path)?;
    file.write_all(contents)?;
    file.set_len(contents.len() as u64)
}

fn draft_beside(path: &Path, contents: &[u8]) -> io::Result<(NamedTempFile, Option<Metadata>)> {
    let present = fs::metadata(path).ok();
    if present.as_ref().is_some_and(|present| present.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // The dot keeps the draft from being taken for a test. `create_new` lets the umask set its mode.
    let mut draft = tempfile::Builder::new()
        .prefix(".rlit-")
        .make_in(path.parent().unwrap_or(path), |draft| File::create_new(draft))?;
    draft.as_file_mut().write_all(contents)?;
    Ok((draft, present))
}

fn finish(draft: NamedTempFile, present: Option<Metadata>, path: &Path) -> io::Result<()> {
    if let Some(present) = present {
        draft.as_file().set_permissions(present.permissions())?;
    }
    Ok(draft.into_temp_path().persist(path)?)
}
