//! A native suite in a scratch folder, for this crate's tests.

use std::fs;
use std::sync::Arc;

use system::scratch::Scratch;
use system::{paths, text};

use crate::config::Settings;
use crate::diagnostics::{Diagnostics, Level};
use crate::list::{ListError, TestList, Variants};

pub struct TestSuite {
    folder: tempfile::TempDir,
    pub settings: Settings,
}

impl TestSuite {
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), settings: Settings::default() }
    }

    /// A suite of `.test` files, with `extra` added to its config.
    pub fn new(extra: &str) -> Self {
        Self::empty().file("rlit.yaml", format!("name: s\nsuffixes: [.test]\n{extra}"))
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    fn try_load(&self) -> Result<TestList, ListError> {
        let diagnostics = Arc::new(Diagnostics::new(Level::Error, false));
        let (paths, scratch) = ([paths::identity(self.folder.path())], Scratch::new().unwrap());
        TestList::load(&paths, &self.settings, Variants::ThatRun, &diagnostics, &Arc::new(scratch))
    }

    pub fn load(&self) -> TestList {
        self.try_load().unwrap()
    }

    /// Why the suite does not load.
    pub fn error(&self) -> String {
        self.scrub(&self.try_load().err().unwrap().to_string())
    }

    /// `message` with paths from the suite's folder, and `/` in them.
    pub fn scrub(&self, message: &str) -> String {
        let root = text::from_os(paths::identity(self.folder.path()).join(""));
        message.replace(&root, "").replace(std::path::MAIN_SEPARATOR, "/")
    }
}
