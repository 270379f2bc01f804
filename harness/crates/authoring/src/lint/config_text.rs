//! Reads Python configs as text, for what they would do on another machine.

use std::path::{Path, PathBuf};

use system::text;

/// The Python configs in `folder`, and their templates.
pub fn python_configs(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| is_python_config(path))
}

pub fn is_python_config(path: &Path) -> bool {
    let name = text::from_os(path.file_name().unwrap_or_default());
    [".cfg", ".cfg.in", ".cfg.py", ".cfg.py.in"].iter().any(|end| name.ends_with(end))
}

/// The texts between any two quotes of the file. Its string literals are among them.
pub fn quoted_texts(file: &Path) -> Vec<String> {
    let source = text::decode(&crate::files::read(file).unwrap_or_default());
    source.split(['"', '\'']).map(str::to_owned).collect()
}
