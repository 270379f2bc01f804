//! A file or folder in a suite.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Kind, Suite, Test};
use crate::config::{Config, ConfigError};

#[derive(Clone)]
pub struct Place {
    pub suite: Arc<Suite>,
    pub path: String,
}

impl Place {
    pub fn child(&self, name: &str) -> Self {
        let path =
            if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) };
        Self { suite: Arc::clone(&self.suite), path }
    }

    pub fn parent(&self) -> Option<Self> {
        let (path, _) = self.path.rsplit_once('/').unwrap_or_default();
        (!self.path.is_empty())
            .then(|| Self { suite: Arc::clone(&self.suite), path: path.to_owned() })
    }

    pub fn source(&self) -> PathBuf {
        self.suite.source_path(&self.path)
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn into_test(self, config: &Arc<Config>, kind: Kind) -> Result<Test, ConfigError> {
        let group = match &config.python {
            Some(python) if python.has_group_per_test => python.group_of(&self.path)?,
            _ => config.group.clone(),
        };
        let Self { suite, path } = self;
        Ok(Test { suite, config: Arc::clone(config), path, kind, group, triple: None, copy: None })
    }
}
