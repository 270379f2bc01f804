//! Which files configs came from, for messages and for `--watch`.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// The files behind one config.
#[derive(Debug, Clone, Default)]
pub struct ConfigFiles {
    /// The suite's config, then each local one on the way down.
    pub files: Vec<PathBuf>,
    /// The one that made the folder unsupported.
    pub unsupported: Option<PathBuf>,
    /// The one that added each of `Config::requires`.
    pub requires: Vec<PathBuf>,
}

/// Everything that a load has looked at, whether or not the configs were sound.
#[derive(Debug, Clone, Default)]
pub struct ConfigSources {
    pub files: BTreeSet<PathBuf>,
    /// What Python configs have loaded or imported in their turn.
    pub helpers: BTreeSet<PathBuf>,
    /// Where a new local config would count.
    pub folders: BTreeSet<PathBuf>,
}
