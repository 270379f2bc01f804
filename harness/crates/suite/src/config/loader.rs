//! Knows which files are configs, and has each read in its own language.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use system::scratch::Scratch;
use system::{paths, text};

use super::python::Bridge;
use super::{Config, ConfigError, ConfigSources, Origin, RunSettings, Settings, native};
use crate::diagnostics::Diagnostics;
use crate::triple::Triple;

pub struct Loader {
    pub settings: Settings,
    pub diagnostics: Arc<Diagnostics>,
    scratch: Arc<Scratch>,
    /// Started by the first Python config. Each triple has its own, since configs keep state in modules.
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

    fn python_file(&self, folder: &Path, kind: &str) -> Option<PathBuf> {
        let prefix = self.settings.config_prefix.as_deref().unwrap_or("lit");
        [".py", ""]
            .iter()
            .map(|end| text::join(folder, &format!("{prefix}.{kind}{end}")))
            .find(|file| file.exists())
    }

    pub fn load_suite(
        &mut self,
        file: &Path,
        triple: Option<&Triple>,
    ) -> Result<Config, ConfigError> {
        self.diagnostics
            .debug(format_args!("loading suite config {}", text::quoted(&text::from_os(file))));
        let folder = file.parent().unwrap_or(file);
        self.sources.files.insert(file.to_owned());
        let mut config = if file.ends_with(native::SUITE_FILE) {
            native::load_suite(file, triple, &self.settings, &mut self.native_groups)?
        } else {
            let bridge = match self.bridges.entry(triple.cloned()) {
                Entry::Occupied(started) => started.into_mut(),
                Entry::Vacant(place) => place.insert(Bridge::start(
                    file,
                    triple,
                    &self.settings,
                    &self.diagnostics,
                    &self.scratch,
                )?),
            };
            bridge.load_suite(file)?
        };
        for root in [&mut config.source_root, &mut config.exec_root] {
            *root = Some(paths::identity(root.as_deref().unwrap_or(folder)));
        }
        Ok(config.made_by(file, None))
    }

    /// The config of `folder`, if the folder changes its parent's.
    pub fn load_local(
        &mut self,
        parent: &Config,
        folder: &Path,
    ) -> Result<Option<Config>, ConfigError> {
        let native_file = Some(folder.join(native::LOCAL_FILE)).filter(|file| file.exists());
        let python_file = self.python_file(folder, "local.cfg");
        if let (Origin::Python(_), Some(file)) = (&parent.origin, &native_file)
            && !self.sources.files.contains(file)
        {
            self.diagnostics.warning(format_args!(
                "{} has no effect, since this suite's config is in Python; put its settings in {}.local.cfg",
                file.display(),
                self.settings.config_prefix.as_deref().unwrap_or("lit"),
            ));
        }
        self.sources.folders.insert(folder.to_owned());
        self.sources.files.extend(native_file.iter().chain(&python_file).cloned());
        let loading = |file: &Path| {
            self.diagnostics
                .debug(format_args!("loading local config {}", text::quoted(&text::from_os(file))));
        };
        match (&parent.origin, native_file, python_file) {
            (Origin::Native(scope), Some(file), _) => {
                loading(&file);
                native::load_local(&file, parent, scope, &self.settings, &mut self.native_groups)
                    .map(|config| Some(config.made_by(&file, Some(parent))))
            }
            (Origin::Python(hooks), _, Some(file)) => {
                loading(&file);
                hooks.load_local(&file).map(|config| Some(config.made_by(&file, Some(parent))))
            }
            (Origin::Native(_), None, Some(file)) => Err(ConfigError::PythonInYamlSuite { file }),
            _ => Ok(None),
        }
    }

    /// What later configs have made of `config`, which came from `file`, if they have changed it.
    pub fn revised(&self, config: &Config, file: &Path) -> Result<Option<Config>, ConfigError> {
        match &config.origin {
            Origin::Python(hooks) => {
                Ok(hooks.revised(file)?.map(|config| config.made_by(file, None)))
            }
            Origin::Native(_) => Ok(None),
        }
    }

    pub fn sources(&self) -> ConfigSources {
        let read = self.bridges.values().flat_map(|bridge| bridge.files_read().unwrap_or_default());
        let helpers =
            read.map(|file| text::to_path(&file)).filter(|file| !self.sources.files.contains(file));
        ConfigSources { helpers: helpers.collect(), ..self.sources.clone() }
    }

    /// To be asked once every config is loaded.
    pub fn run_settings(&self) -> Result<RunSettings, ConfigError> {
        let lit_configs: Result<Vec<_>, _> =
            self.bridges.values().map(|bridge| bridge.lit_config()).collect();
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
