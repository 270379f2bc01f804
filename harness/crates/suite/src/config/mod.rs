//! Turns `rlit.yaml` or `lit.cfg.py` into the same plain [`Config`].
//!
//! `loader` knows which files are configs. `native` reads the YAML ones, and `python` asks the
//! `bridge` to evaluate the others.

mod bridge;
mod cuda;
mod error;
mod loader;
mod model;
mod native;
mod python;
mod run_settings;
mod settings;
mod sources;

pub use bridge::{
    FormatEnding, FormatJob, HandedScript, Preview, PythonConfig, PythonTest, ScriptAnswer,
};
pub use cuda::CudaOptions;
pub use error::ConfigError;
pub(crate) use loader::{FolderConfig, Loader};
pub(crate) use model::SuiteRoots;
pub use model::{Config, Defect, Format, GoogleTestFormat, ShellFormat, Substitution, TempDir};
pub use python::{FoundPythonTest, find_python_tests};
pub use run_settings::{NoExecute, RunSettings};
pub use settings::{Marks, Overrides, Settings, Valgrind};
pub use sources::{ConfigFiles, ConfigSources};
