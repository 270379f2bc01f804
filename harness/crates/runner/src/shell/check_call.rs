//! Calls of the built-in FileCheck, kept or redirected so that a failure can be explained and repaired.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use filecheck::internals::Case;
use system::os::Environment;
use system::{paths, text};

/// Enough to run a FileCheck call again.
#[derive(Debug)]
pub struct CheckCall {
    args: Vec<OsString>,
    folder: PathBuf,
    options: Option<OsString>,
    pub(super) input: Vec<u8>,
    pub(super) status: i32,
}

impl CheckCall {
    pub(super) fn new(
        args: &[String],
        environment: &Environment,
        folder: &Path,
        input: Vec<u8>,
        status: i32,
    ) -> Self {
        let args = args.iter().map(|arg| text::to_os(arg)).collect();
        let options = environment.get("FILECHECK_OPTS").map(|options| text::to_os(options));
        Self { args, folder: folder.to_owned(), options, input, status }
    }

    /// The call, for the `filecheck` library.
    pub fn case<'a>(&'a self, cancel: &'a AtomicBool) -> Case<'a> {
        Case {
            args: &self.args,
            cwd: &self.folder,
            env_options: self.options.as_deref(),
            stdin: &self.input,
            cancel,
        }
    }
}

/// For each check file, an edited copy that FileCheck reads in its place.
#[derive(Debug, Default)]
pub struct Drafts(pub BTreeMap<PathBuf, PathBuf>);

impl Drafts {
    pub(super) fn redirect(&self, args: &mut [String], folder: &Path) {
        for arg in args.iter_mut().filter(|_| !self.0.is_empty()) {
            if let Some(draft) = self.0.get(&paths::real(&text::join(folder, arg))) {
                *arg = text::from_os(draft);
            }
        }
    }
}
