//! Knows which files are configs, and has each read in its own language.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use system::scratch::Scratch;
use system::text;

use super::bridge::Bridge;
use super::error::ConfigError;
use super::model::{Config, SuiteRoots};
use super::native::{self, Variables};
use super::python;
use super::run_settings::RunSettings;
use super::settings::Settings;
use super::sources::ConfigSources;
use crate::diagnostics::Diagnostics;
use crate::triple::Triple;

/// A folder's config, with what the YAML configs below it inherit besides.
#[derive(Clone)]
pub(crate) struct FolderConfig {
    pub config: Arc<Config>,
    variables: Arc<Variables>,
}

impl FolderConfig {
    /// Records that `file` has made `config` out of `parent`.
    fn new(mut config: Config, variables: Variables, file: &Path, parent: Option<&Config>) -> Self {
        let mut sources = parent.map(|parent| parent.sources.clone()).unwrap_or_default();
        sources.files.push(file.to_owned());
        sources.unsupported =
            config.unsupported.then(|| sources.unsupported.unwrap_or(file.to_owned()));
        sources.requires.resize(config.requires.len(), file.to_owned());
        config.sources = sources;
        Self { config: Arc::new(config), variables: Arc::new(variables) }
    }
}

pub(crate) struct Loader {
    pub settings: Settings,
    pub diagnostics: Arc<Diagnostics>,
    scratch: Arc<Scratch>,
    /// Started by the first Python config. Each triple has its own, since configs keep state in
    /// modules.
    bridges: BTreeMap<Option<Triple>, Arc<Bridge>>,
    native_groups: BTreeMap<String, usize>,
    sources: ConfigSources,
}

impl Loader {
    pub fn new(
        settings: &Settings,
        diagnostics: &Arc<Diagnostics>,
        scratch: &Arc<Scratch>,
    ) -> Self {
        Self {
            settings: settings.clone(),
            diagnostics: Arc::clone(diagnostics),
            scratch: Arc::clone(scratch),
            bridges: BTreeMap::new(),
            native_groups: BTreeMap::new(),
            sources: ConfigSources::default(),
        }
    }

    /// The file that makes `folder` the top of a suite.
    pub fn suite_file(&self, folder: &Path) -> Option<PathBuf> {
        let native = Some(folder.join(native::SUITE_FILE));
        native
            .filter(|file| self.settings.config_prefix.is_none() && file.exists())
            .or_else(|| self.python_file(folder, "site.cfg"))
            .or_else(|| self.python_file(folder, "cfg"))
    }

    fn python_prefix(&self) -> &str {
        self.settings.config_prefix.as_deref().unwrap_or("lit")
    }

    fn python_file(&self, folder: &Path, kind: &str) -> Option<PathBuf> {
        let names = [".py", ""].map(|end| format!("{}.{kind}{end}", self.python_prefix()));
        names.iter().map(|name| text::join(folder, name)).find(|file| file.exists())
    }

    pub fn load_suite(
        &mut self,
        file: &Path,
        triple: Option<&Triple>,
    ) -> Result<(SuiteRoots, FolderConfig), ConfigError> {
        self.announce("suite", file);
        self.sources.files.insert(file.to_owned());
        let (roots, config, variables) = if file.ends_with(native::SUITE_FILE) {
            native::load_suite(file, triple, &self.settings, &mut self.native_groups)?
        } else {
            let key = triple.cloned();
            if !self.bridges.contains_key(&key) {
                let Self { settings, diagnostics, scratch, .. } = &*self;
                let bridge = Bridge::start(file, triple, settings, diagnostics, scratch)?;
                self.bridges.insert(key.clone(), bridge);
            }
            let (roots, config) = python::load_suite(&self.bridges[&key], file)?;
            (roots, config, Variables::default())
        };
        Ok((roots, FolderConfig::new(config, variables, file, None)))
    }

    /// The config of `folder`, which is `parent` unless the folder has a local one.
    pub fn load_local(
        &mut self,
        parent: FolderConfig,
        folder: &Path,
    ) -> Result<FolderConfig, ConfigError> {
        let yaml_file = Some(folder.join(native::LOCAL_FILE)).filter(|file| file.exists());
        let python_file = self.python_file(folder, "local.cfg");
        // A warning and not an error: the verdicts are lit's, which ignores the file too.
        if let (Some(_), Some(file)) = (&parent.config.python, &yaml_file)
            && !self.sources.files.contains(file)
        {
            self.diagnostics.warning(format_args!(
                "{} has no effect, since this suite's config is in Python; put its settings in {}.local.cfg",
                file.display(),
                self.python_prefix(),
            ));
        }
        self.sources.folders.insert(folder.to_owned());
        self.sources.files.extend(yaml_file.iter().chain(&python_file).cloned());
        let ((config, variables), file) = match (&parent.config.python, yaml_file, python_file) {
            (None, Some(file), _) => {
                self.announce("local", &file);
                let (settings, groups) = (&self.settings, &mut self.native_groups);
                let FolderConfig { config, variables } = &parent;
                (native::load_local(&file, config, variables, settings, groups)?, file)
            }
            (Some(inherited), _, Some(file)) => {
                self.announce("local", &file);
                ((python::load_local(inherited, &file)?, Variables::default()), file)
            }
            (None, None, Some(file)) => return Err(ConfigError::PythonInYamlSuite { file }),
            (_, _, None) => return Ok(parent),
        };
        Ok(FolderConfig::new(config, variables, &file, Some(&parent.config)))
    }

    fn announce(&self, kind: &str, file: &Path) {
        let file = text::quoted(&text::from_os(file));
        self.diagnostics.debug(format_args!("loading {kind} config {file}"));
    }

    /// What later configs have made of `config`, which came from `file`, if they have changed it.
    pub fn revised(
        &self,
        config: &Config,
        file: &Path,
    ) -> Result<Option<Arc<Config>>, ConfigError> {
        let Some(python) = &config.python else { return Ok(None) };
        let revised = python::revised(python, file)?;
        Ok(revised.map(|it| FolderConfig::new(it, Variables::default(), file, None).config))
    }

    /// What has been looked at so far.
    pub fn sources(&self) -> ConfigSources {
        let mut sources = self.sources.clone();
        for bridge in self.bridges.values() {
            // A Python that has died has been reported already.
            let read: Vec<String> =
                bridge.ask("files_read", Path::new("lit_config"), json!({})).unwrap_or_default();
            let read = read.iter().map(|file| text::to_path(file));
            sources.helpers.extend(read.filter(|file| !self.sources.files.contains(file)));
        }
        sources
    }

    /// To be asked once every config is loaded.
    pub fn run_settings(&self) -> Result<RunSettings, ConfigError> {
        let ask =
            |bridge: &Arc<Bridge>| bridge.ask("lit_config", Path::new("lit_config"), json!({}));
        let lit_configs: Result<Vec<_>, _> = self.bridges.values().map(ask).collect();
        RunSettings::new(&self.settings, &self.native_groups, &lit_configs?)
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        for bridge in self.bridges.values() {
            bridge.shut_down();
        }
    }
}
