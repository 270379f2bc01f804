//! Suites that `rlit.yaml` describes, which need no Python.

mod layer;
mod probe;
mod schema;
mod scope;
mod source;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use layer::Layer;
pub use scope::Scope;
use source::Source;
use system::{host, paths, text};

use super::{Config, ConfigError, Format, Group, Origin, Settings, ShellFormat};
use crate::features::Features;
use crate::triple::Triple;

pub const SUITE_FILE: &str = "rlit.yaml";
pub const LOCAL_FILE: &str = "rlit.local.yaml";

type Groups = BTreeMap<String, usize>;

pub fn load_suite(
    path: &Path,
    triple: Option<&Triple>,
    settings: &Settings,
    groups: &mut Groups,
) -> Result<Config, ConfigError> {
    let (source, file) = Source::read(path)?;
    let folder = source.folder();
    let mut layer = Layer { config: defaults(folder, settings), scope: Scope::default(), source };
    layer.describe_target(triple)?;
    layer.offer_checkers()?;
    layer.read_parameters(&file, settings)?;
    if let Some(name) = &file.name {
        layer.config.name = layer.expand(name)?;
    }
    let root = |layer: &Layer<'_>, given: &Option<String>| {
        Ok(paths::identity(&text::join(folder, &layer.expand(given.as_deref().unwrap_or(""))?)))
    };
    let (source_root, exec_root) =
        (root(&layer, &file.source_root)?, root(&layer, &file.exec_root)?);
    layer.scope.define("source_root", text::from_os(&source_root));
    layer.scope.define("exec_root", text::from_os(&exec_root));
    (layer.config.source_root, layer.config.exec_root) = (Some(source_root), Some(exec_root));
    layer.apply(file, groups)
}

pub fn load_local(
    path: &Path,
    parent: &Config,
    scope: &Scope,
    settings: &Settings,
    groups: &mut Groups,
) -> Result<Config, ConfigError> {
    let (source, file) = Source::read(path)?;
    for (key, value) in
        [("name", &file.name), ("source_root", &file.source_root), ("exec_root", &file.exec_root)]
    {
        if value.is_some() {
            return Err(source.error(
                key,
                format!("`{key}` belongs to the whole suite; set it in {SUITE_FILE}"),
            ));
        }
    }
    let mut layer = Layer { config: parent.clone(), scope: scope.clone(), source };
    layer.read_parameters(&file, settings)?;
    layer.apply(file, groups)
}

fn defaults(folder: &Path, settings: &Settings) -> Config {
    let mut features: Features = [format!("system-{}", host::system_name())].into_iter().collect();
    if let Some(valgrind) = &settings.valgrind {
        features.add("valgrind");
        if valgrind.leak_check {
            features.add("vg_leak");
        }
    }
    Config {
        name: text::from_os(paths::identity(folder).file_name().unwrap_or_default()),
        source_root: None,
        exec_root: None,
        format: Format::Shell(ShellFormat::default()),
        suffixes: Vec::new(),
        excludes: BTreeSet::from([SUITE_FILE.to_owned(), LOCAL_FILE.to_owned()]),
        standalone_tests: false,
        environment: settings.base_environment(),
        substitutions: Vec::new(),
        recursion_limit: None,
        temp_dir: super::TempDir::Text,
        features,
        requires: Vec::new(),
        triples: Vec::new(),
        limit_to_features: BTreeSet::new(),
        unsupported: false,
        pipefail: true,
        timeout: 0,
        retries: None,
        group: Group::Fixed(None),
        external_tools: false,
        warm_tools: Vec::new(),
        cold_tools: Vec::new(),
        cuda: None,
        defect: None,
        sources: super::Sources::default(),
        origin: Origin::Native(Scope::default()),
    }
}
