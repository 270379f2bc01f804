//! Suites whose configs are Python programs.

mod bridge;
mod custom;
mod interpreter;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub use bridge::Bridge;
pub use custom::{CodeDefinition, CustomResult, CustomTest, Marks};
use serde::Deserialize;
use serde_json::json;
use system::os::Environment;
use system::text;

use super::run_settings::LitConfig;
use super::{
    Config, ConfigError, Defect, Format, GoogleTestFormat, Group, Origin, ShellFormat, Substitution,
};
use crate::pyregex::{Pattern, Replacement};
use crate::shell::Dialect;

/// A config that lives on in Python, for what only its own code can answer.
#[derive(Debug, Clone)]
pub struct Hooks {
    bridge: Arc<Bridge>,
    config: usize,
}

impl Hooks {
    pub(super) fn load_local(&self, file: &Path) -> Result<Config, ConfigError> {
        let arguments = json!({ "parent": self.config, "path": text::from_os(file) });
        Ok(self
            .bridge
            .ask::<Described>("load_local", file, arguments)?
            .into_config(&self.bridge, file))
    }

    /// The config as it is now, if a later one has changed it.
    pub(super) fn revised(&self, file: &Path) -> Result<Option<Config>, ConfigError> {
        let (described,): (Option<Described>,) =
            self.bridge.ask("revised", file, json!({ "config": self.config }))?;
        Ok(described.map(|described| described.into_config(&self.bridge, file)))
    }

    /// The parallelism group of the test at `path` in the suite.
    pub fn group_of(&self, path: &str) -> Result<Option<String>, ConfigError> {
        let arguments = json!({ "config": self.config, "path": path });
        let (group,) = self.bridge.ask("group_of", Path::new(path), arguments)?;
        Ok(group)
    }
}

impl Bridge {
    pub fn load_suite(self: &Arc<Self>, file: &Path) -> Result<Config, ConfigError> {
        let described: Described =
            self.ask("load_suite", file, json!({ "path": text::from_os(file) }))?;
        Ok(described.into_config(self, file))
    }

    /// The configs and modules that Python has read, other than its own.
    pub fn files_read(&self) -> Result<Vec<String>, ConfigError> {
        self.ask("files_read", Path::new("lit_config"), json!({}))
    }

    pub(super) fn lit_config(&self) -> Result<LitConfig, ConfigError> {
        self.ask("lit_config", Path::new("lit_config"), json!({}))
    }
}

/// A pattern, a template for `re.sub`, and the value as the config gave it.
type DescribedSubstitution = (String, String, String);

/// What `describe.py` makes of a config.
#[derive(Deserialize)]
struct Described {
    id: usize,
    name: String,
    source_root: Option<String>,
    exec_root: Option<String>,
    format: DescribedFormat,
    suffixes: Vec<String>,
    excludes: BTreeSet<String>,
    standalone_tests: bool,
    environment: Environment,
    substitutions: Vec<DescribedSubstitution>,
    recursion_limit: Option<usize>,
    temp_dir: super::TempDir,
    features: Vec<String>,
    limit_to_features: BTreeSet<String>,
    unsupported: bool,
    pipefail: bool,
    timeout: u64,
    retries: Option<u32>,
    group: Option<String>,
    has_group_per_test: bool,
    external_tools: bool,
    warm_tools: Vec<String>,
    cold_tools: Vec<String>,
    cuda: Option<super::CudaOptions>,
    defects: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum DescribedFormat {
    None,
    Shell { external: bool, extra_substitutions: Vec<DescribedSubstitution>, preamble: Vec<String> },
    GoogleTest(GoogleTestFormat),
    Custom,
}

impl Described {
    fn into_config(self, bridge: &Arc<Bridge>, file: &Path) -> Config {
        let hooks = Hooks { bridge: Arc::clone(bridge), config: self.id };
        let mut defects = self.defects;
        let mut compile = |described: Vec<DescribedSubstitution>| {
            let compile_one = |(pattern, template, shown): DescribedSubstitution| {
                let pattern =
                    Pattern::new(&pattern).map_err(|error| defects.push(error.to_string())).ok()?;
                Some(Arc::new(Substitution {
                    pattern,
                    replacement: Replacement::template(&template),
                    shown,
                }))
            };
            described.into_iter().filter_map(compile_one).collect()
        };
        Config {
            name: self.name,
            source_root: self.source_root.as_deref().map(text::to_path),
            exec_root: self.exec_root.as_deref().map(text::to_path),
            format: match self.format {
                DescribedFormat::None => Format::None,
                DescribedFormat::Shell { external, extra_substitutions, preamble } => {
                    Format::Shell(ShellFormat {
                        dialect: if external { Dialect::External } else { Dialect::Internal },
                        extra_substitutions: compile(extra_substitutions),
                        preamble,
                    })
                }
                DescribedFormat::GoogleTest(format) => Format::GoogleTest(format),
                DescribedFormat::Custom => Format::Custom(hooks.clone()),
            },
            suffixes: self.suffixes,
            excludes: self.excludes,
            standalone_tests: self.standalone_tests,
            environment: self.environment,
            substitutions: compile(self.substitutions),
            recursion_limit: self.recursion_limit,
            temp_dir: self.temp_dir,
            features: self.features.into_iter().collect(),
            requires: Vec::new(),
            triples: Vec::new(),
            limit_to_features: self.limit_to_features,
            unsupported: self.unsupported,
            pipefail: self.pipefail,
            timeout: self.timeout,
            retries: self.retries,
            group: if self.has_group_per_test {
                Group::PerTest(hooks.clone())
            } else {
                Group::Fixed(self.group)
            },
            external_tools: self.external_tools,
            warm_tools: self.warm_tools,
            cold_tools: self.cold_tools,
            cuda: self.cuda,
            defect: defects.into_iter().next().map(|cause| Defect { file: file.to_owned(), cause }),
            sources: super::Sources::default(),
            origin: Origin::Python(hooks),
        }
    }
}
