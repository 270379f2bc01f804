//! The keys of `rlit.yaml` and `rlit.local.yaml`.

use std::fmt;
use std::num::NonZeroUsize;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::position::CheckedKey;
use crate::config::cuda::CudaOptions;
use crate::shell::Dialect;
use crate::triple::Triple;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    pub version: Option<u32>,
    pub name: Option<String>,
    pub source_root: Option<String>,
    pub exec_root: Option<String>,
    pub suffixes: Option<Vec<String>>,
    pub excludes: Vec<String>,
    pub parameters: Table<Option<String>>,
    pub path: Vec<String>,
    pub pass_environment: Vec<String>,
    pub environment: Table<Option<String>>,
    pub tools: Table<Option<Tool>>,
    pub probes: Table<Probe>,
    pub features: Vec<String>,
    pub requires: Vec<String>,
    pub triples: Option<Vec<Triple>>,
    pub unsupported: Option<bool>,
    pub substitutions: Table<String>,
    pub preamble: Option<Vec<String>>,
    pub shell: Option<Dialect>,
    pub pipefail: Option<bool>,
    pub external_tools: Option<bool>,
    pub warm_tools: Vec<String>,
    pub cold_tools: Vec<String>,
    pub always_run: Vec<String>,
    pub timeout: Option<u64>,
    pub retries: Option<u32>,
    pub parallelism_groups: Table<NonZeroUsize>,
    pub parallelism_group: Option<String>,
    pub cuda: Option<CudaOptions>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    /// Tried in order; the default is the tool's key.
    pub names: Vec<String>,
    pub required: bool,
    pub hint: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub run: Vec<String>,
    /// A regex that the output must contain.
    pub matches: Option<String>,
    pub hint: Option<String>,
}

/// A mapping that keeps its order and refuses a key that comes twice.
#[derive(Debug)]
pub struct Table<Value>(pub IndexMap<String, Value>);

impl<Value> Default for Table<Value> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<'de, Value: Deserialize<'de>> Deserialize<'de> for Table<Value> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, Value: Deserialize<'de>> Visitor<'de> for Table<Value> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a mapping of names to values")
    }

    fn visit_map<Entries: MapAccess<'de>>(
        mut self,
        mut entries: Entries,
    ) -> Result<Self, Entries::Error> {
        loop {
            let refuse =
                |key: &str| self.0.contains_key(key).then(|| format!("`{key}` is given twice"));
            let Some(key) = entries.next_key_seed(CheckedKey(&refuse))? else { break };
            self.0.insert(key, entries.next_value()?);
        }
        Ok(self)
    }
}
