//! Which files a config came from, for messages and for `--watch`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Config;

/// The files behind one config.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The suite's config, then each local one on the way down.
    pub files: Vec<PathBuf>,
    /// The one that made the folder unsupported.
    pub unsupported: Option<PathBuf>,
    /// The one that added each of `Config::requires`.
    pub requires: Vec<PathBuf>,
}

/// Everything that a loader has looked at, whether or not the configs were sound.
#[derive(Debug, Clone, Default)]
pub struct ConfigSources {
    pub files: BTreeSet<PathBuf>,
    /// What Python configs have loaded or imported in their turn.
    pub helpers: BTreeSet<PathBuf>,
    pub folders: BTreeSet<PathBuf>,
}

impl Config {
    /// Notes that `file` has made this config out of `parent`.
    pub(super) fn made_by(mut self, file: &Path, parent: Option<&Self>) -> Self {
        let mut sources = parent.map(|parent| parent.sources.clone()).unwrap_or_default();
        sources.files.push(file.to_owned());
        sources.unsupported =
            self.unsupported.then(|| sources.unsupported.unwrap_or(file.to_owned()));
        sources.requires.resize(self.requires.len(), file.to_owned());
        self.sources = sources;
        self
    }
}
