//! A config's object in the Python process.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::process::Bridge;
use crate::config::error::ConfigError;

/// A config that stays in Python, for what only its own code can answer.
#[derive(Debug, Clone)]
pub struct PythonConfig {
    pub(in crate::config) bridge: Arc<Bridge>,
    pub(in crate::config) id: usize,
    /// Whether its `parallelism_group` is a function.
    pub(crate) has_group_per_test: bool,
}

impl PythonConfig {
    /// The parallelism group of the test at `path` in the suite.
    pub(crate) fn group_of(&self, path: &str) -> Result<Option<String>, ConfigError> {
        let arguments = json!({ "config": self.id, "path": path });
        let (group,) = self.bridge.ask("group_of", Path::new(path), arguments)?;
        Ok(group)
    }
}
