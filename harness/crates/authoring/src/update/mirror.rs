//! A stand-in for the source tree, in which scripts, a config's updaters and trial runs can edit a
//! test without touching the user's files.
//!
//! It is made of links, but for the files that may be edited. Each has its whole path below the
//! mirror's root, so that a name, a `../` and an `#include` mean what they do in the real tree.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use results::FileEdit;
use suite::discovery::Test;
use system::{os, paths, text};

use super::named_files;
use crate::files::{self, FileError};

pub struct Mirror<'a> {
    test: &'a Test,
    root: PathBuf,
    /// The folders whose entries are linked.
    project: Vec<PathBuf>,
    /// The file names in the test's text.
    named: HashSet<String>,
    /// Those that are folders in the mirror too, and not links.
    opened: BTreeSet<PathBuf>,
    /// The files that are copies, with what they held.
    copied: BTreeMap<PathBuf, Vec<u8>>,
}

/// The folder of `file` and those above it, as far as they can belong to its project: up to the top
/// of the repository, and not into a folder such as `/tmp`, where anyone may put a script.
pub fn project_folders(file: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (height, folder) in file.ancestors().skip(1).enumerate() {
        if height > 0 && (folder.parent().is_none() || os::is_shared_folder(folder)) {
            break;
        }
        folders.push(folder.to_owned());
        if folder.join(".git").is_dir() {
            break;
        }
    }
    folders
}

impl<'a> Mirror<'a> {
    /// Has a copy of the test's file, which holds `contents`.
    pub fn new(test: &'a Test, contents: &[u8], root: PathBuf) -> Result<Self, FileError> {
        let (source, named) = (test.source_path(), named_files::names_in(contents).collect());
        let (opened, copied) = Default::default();
        let project = project_folders(&source);
        let mut mirror = Self { test, root, project, named, opened, copied };
        mirror.copy(&source, contents)?;
        Ok(mirror)
    }

    pub fn path_of(&self, original: &Path) -> PathBuf {
        let parts = original.components().filter(|part| matches!(part, Component::Normal(_)));
        self.root.join(parts.collect::<PathBuf>())
    }

    /// Any path outside the mirror stands for itself.
    pub fn original_of(&self, path: &Path) -> PathBuf {
        let top = self.test.suite.source_root.ancestors().last();
        let below = path.strip_prefix(&self.root).ok();
        top.zip(below).map_or_else(|| path.to_owned(), |(top, below)| top.join(below))
    }

    /// A program's message, with the user's paths in place of the mirror's.
    pub fn with_original_paths(&self, message: &str) -> String {
        let here = self.path_of(&paths::identity(Path::new(".")));
        let message = message.replace(&format!("{}{MAIN_SEPARATOR}", text::from_os(here)), "");
        message.replace(&text::from_os(&self.root), "")
    }

    /// Makes a file one that can be edited, unless it is already. It holds `contents` now.
    pub fn copy(&mut self, original: &Path, contents: &[u8]) -> Result<(), FileError> {
        if self.copied.contains_key(original) {
            return Ok(());
        }
        for folder in original.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            self.open(folder).map_err(|error| FileError::Write(self.path_of(folder), error))?;
        }
        self.copied.insert(original.to_owned(), contents.to_vec());
        self.write(original, contents)
    }

    /// The file has to be a copy.
    pub fn write(&self, original: &Path, contents: &[u8]) -> Result<(), FileError> {
        let copy = self.path_of(original);
        // It may still be a link.
        _ = fs::remove_file(&copy);
        fs::write(&copy, contents).map_err(|error| FileError::Write(copy.clone(), error))?;
        // A test may be a program that runs itself.
        if let Ok(found) = original.metadata()
            && !found.permissions().readonly()
        {
            _ = fs::set_permissions(&copy, found.permissions());
        }
        Ok(())
    }

    fn open(&mut self, folder: &Path) -> std::io::Result<()> {
        if !self.opened.insert(folder.to_owned()) {
            return Ok(());
        }
        let copy = self.path_of(folder);
        // Through a link, the user's own files would be written.
        if copy.is_symlink() {
            os::remove_link(&copy)?;
        }
        fs::create_dir_all(&copy)?;
        if !self.project.iter().any(|top| folder.starts_with(top)) {
            return Ok(());
        }
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = text::from_os(entry.file_name());
            // A folder may have thousands of other tests.
            let is_test = self.test.config.suffixes.iter().any(|suffix| name.ends_with(suffix));
            if !is_test || self.named.contains(&name) || entry.path().is_dir() {
                // Without links, a test that needs this file fails its trial, and is not updated.
                _ = os::make_link(&entry.path(), &copy.join(entry.file_name()));
            }
        }
        Ok(())
    }

    /// How the copies differ from the user's files.
    pub fn edits(&self) -> Result<Vec<FileEdit>, FileError> {
        let mut edits = Vec::new();
        for (file, before) in &self.copied {
            let after = files::read(&self.path_of(file))?;
            if after != *before {
                edits.push(FileEdit { file: file.clone(), before: before.clone(), after });
            }
        }
        Ok(edits)
    }
}
