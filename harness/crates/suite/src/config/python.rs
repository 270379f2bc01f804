//! Has Python configs evaluated, and turns what the bridge says of them into `Config`s.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use system::os::Environment;
use system::{paths, text};

use super::bridge::{Bridge, PythonConfig, PythonTest};
use super::cuda::CudaOptions;
use super::error::ConfigError;
use super::model::{
    Config, Defect, Format, GoogleTestFormat, ShellFormat, Substitution, SuiteRoots, TempDir,
};
use crate::pyregex::{Pattern, Replacement};
use crate::shell::Dialect;

pub(super) fn load_suite(
    bridge: &Arc<Bridge>,
    file: &Path,
) -> Result<(SuiteRoots, Config), ConfigError> {
    let described: DescribedConfig =
        bridge.ask("load_suite", file, json!({ "path": text::from_os(file) }))?;
    let root = |given: &Option<String>| match given {
        Some(root) => paths::identity(&text::to_path(root)),
        None => paths::identity(file.parent().unwrap_or(file)),
    };
    let roots = SuiteRoots {
        name: described.name.clone(),
        source_root: root(&described.source_root),
        exec_root: root(&described.exec_root),
    };
    Ok((roots, described.into_config(bridge, file)))
}

pub(super) fn load_local(parent: &PythonConfig, file: &Path) -> Result<Config, ConfigError> {
    let arguments = json!({ "parent": parent.id, "path": text::from_os(file) });
    let described: DescribedConfig = parent.bridge.ask("load_local", file, arguments)?;
    Ok(described.into_config(&parent.bridge, file))
}

/// A suite's config as it is now, if a later one has changed it.
pub(super) fn revised(config: &PythonConfig, file: &Path) -> Result<Option<Config>, ConfigError> {
    let (described,): (Option<DescribedConfig>,) =
        config.bridge.ask("revised", file, json!({ "config": config.id }))?;
    Ok(described.map(|described| described.into_config(&config.bridge, file)))
}

/// A test that a format has found with its own code.
pub struct FoundPythonTest {
    /// In the suite.
    pub path: String,
    pub group: Option<String>,
    /// Where the format has given the test a config of its own.
    pub config: Option<Config>,
    pub test: PythonTest,
}

/// The tests that the config's format sees in the folder or file `source`, at `path` in the suite.
pub fn find_python_tests(
    config: &PythonConfig,
    path: &str,
    source: &Path,
) -> Result<Vec<FoundPythonTest>, ConfigError> {
    type Listed = (usize, String, String, Option<String>, Option<DescribedConfig>, bool);
    let arguments = json!({ "config": config.id, "path": path, "is_folder": source.is_dir() });
    let bridge = &config.bridge;
    let listed: Vec<Listed> = bridge.ask("find_tests", source, arguments)?;
    let found =
        listed.into_iter().map(|(id, path, file, group, config, may_hand_over)| FoundPythonTest {
            path,
            group,
            config: config.map(|config| config.into_config(bridge, source)),
            test: PythonTest {
                bridge: Arc::clone(bridge),
                id,
                file: text::to_path(&file),
                may_hand_over,
            },
        });
    Ok(found.collect())
}

/// A pattern, a template for `re.sub`, and the value as the config gave it.
type DescribedSubstitution = (String, String, String);

/// What `describe.py` makes of a config.
#[derive(Deserialize)]
struct DescribedConfig {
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
    temp_dir: TempDir,
    features: Vec<String>,
    matched_triple: String,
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
    always_run: Vec<String>,
    cuda: Option<CudaOptions>,
    defects: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum DescribedFormat {
    None,
    Shell { dialect: Dialect, substitutions: Vec<DescribedSubstitution>, preamble: Vec<String> },
    GoogleTest(GoogleTestFormat),
    Python,
}

impl DescribedConfig {
    fn into_config(self, bridge: &Arc<Bridge>, file: &Path) -> Config {
        let mut defects = self.defects;
        Config {
            format: match self.format {
                DescribedFormat::None => Format::None,
                DescribedFormat::Shell { dialect, substitutions, preamble } => {
                    let extra_substitutions = compile(substitutions, &mut defects);
                    Format::Shell(ShellFormat { dialect, extra_substitutions, preamble })
                }
                DescribedFormat::GoogleTest(format) => Format::GoogleTest(format),
                DescribedFormat::Python => Format::Python,
            },
            suffixes: self.suffixes,
            excludes: self.excludes,
            standalone_tests: self.standalone_tests,
            environment: self.environment,
            substitutions: compile(self.substitutions, &mut defects),
            recursion_limit: self.recursion_limit,
            temp_dir: self.temp_dir,
            features: self.features.into_iter().collect(),
            matched_triple: self.matched_triple,
            limit_to_features: self.limit_to_features,
            unsupported: self.unsupported,
            pipefail: self.pipefail,
            timeout: self.timeout,
            retries: self.retries,
            group: self.group,
            external_tools: self.external_tools,
            warm_tools: self.warm_tools,
            cold_tools: self.cold_tools,
            always_run: self.always_run,
            cuda: self.cuda,
            defect: defects.into_iter().next().map(|cause| Defect { file: file.to_owned(), cause }),
            python: Some(PythonConfig {
                bridge: Arc::clone(bridge),
                id: self.id,
                has_group_per_test: self.has_group_per_test,
            }),
            ..Config::default()
        }
    }
}

fn compile(all: Vec<DescribedSubstitution>, defects: &mut Vec<String>) -> Vec<Arc<Substitution>> {
    let mut compiled = Vec::new();
    for (pattern, template, shown) in all {
        let replacement = Replacement::template(&template);
        match Pattern::new(&pattern) {
            Ok(pattern) => compiled.push(Arc::new(Substitution { pattern, replacement, shown })),
            Err(error) => defects.push(error.to_string()),
        }
    }
    compiled
}
