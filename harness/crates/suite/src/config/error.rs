//! Why a config cannot be loaded.

use std::io;
use std::path::PathBuf;

use system::text;

/// Each variant but `Exit` displays as a whole message.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// A fault in `rlit.yaml` or `rlit.local.yaml`.
    #[error("{}:{line}: {cause}", .file.display())]
    Yaml { file: PathBuf, line: usize, cause: String },
    /// A Python config, or the Python that runs it, has failed. A traceback has its own lines.
    #[error("{}: {cause}", .file.display())]
    Python { file: PathBuf, cause: String },
    #[error(
        "{}: a suite with rlit.yaml cannot apply a Python config; write rlit.local.yaml beside it",
        .file.display()
    )]
    PythonInYamlSuite { file: PathBuf },
    #[error("cannot list {}: {}", .folder.display(), text::cause(.cause))]
    Listing { folder: PathBuf, cause: io::Error },
    #[error("-Doutput_limit takes a number of bytes, not '{0}'")]
    OutputLimit(String),
    /// The config has printed its own message, and asks for this exit code.
    #[error("the config ended the run")]
    Exit(u8),
}
