//! Suites that `rlit.yaml` describes, which need no Python.

mod layer;
mod load;
mod position;
mod probe;
mod schema;
mod variables;
mod yaml_file;

pub use load::{LOCAL_FILE, SUITE_FILE, load_local, load_suite};
pub use variables::Variables;
