//! What the command line and the configs together say about a whole run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use system::{paths, text};

use super::error::ConfigError;
use super::settings::Settings;

/// Twice lit's, so that the head alone is what lit shows.
const DEFAULT_OUTPUT_LIMIT: usize = 20 * 1024;

/// Who has switched the running of commands off. Tests are then PASS, as under lit, but the run has
/// tested nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoExecute {
    /// `--no-execute`
    Flag,
    /// `lit_config.noExecute`
    Config,
}

/// The settings of a run, once every config has had its say.
#[derive(Debug, Clone)]
pub struct RunSettings {
    /// As it was given. Where a field below has the same subject, that one counts.
    pub command_line: Settings,
    /// How many tests of each parallelism group may run at once.
    pub groups: BTreeMap<String, usize>,
    /// Seconds, for tests whose config sets none; 0 is no limit.
    pub default_timeout: u64,
    pub no_execute: Option<NoExecute>,
    pub per_test_coverage: bool,
    /// Whether paths in commands have `/` on Windows too.
    pub forward_slashes: bool,
    /// How many bytes of each stream a transcript keeps.
    pub output_limit: usize,
    /// Whether `--update-tests` has any updater in Python to call.
    pub has_updaters: bool,
    /// Whether it has any besides lit's own for `diff`.
    pub has_own_updaters: bool,
    /// The external shell, if there is a bash.
    pub bash: Option<PathBuf>,
}

/// What Python configs have left in `lit_config`.
#[derive(Debug, Default, Deserialize)]
pub(super) struct LitConfig {
    groups: BTreeMap<String, usize>,
    timeout: u64,
    per_test_coverage: bool,
    no_execute: bool,
    /// Those that rlit itself reads.
    params: BTreeMap<String, String>,
    has_updaters: bool,
    has_own_updaters: bool,
    bash: Option<String>,
}

impl RunSettings {
    /// `lit_configs` has one entry for the default target, and then one for each triple.
    pub(super) fn new(
        given: &Settings,
        native_groups: &BTreeMap<String, usize>,
        lit_configs: &[LitConfig],
    ) -> Result<Self, ConfigError> {
        let none = LitConfig::default();
        let first = lit_configs.first().unwrap_or(&none);
        let param = |name: &str| first.params.get(name).or(given.params.get(name));
        let output_limit = match param("output_limit") {
            Some(limit) => limit.parse().map_err(|_| ConfigError::OutputLimit(limit.clone()))?,
            None => DEFAULT_OUTPUT_LIMIT,
        };
        let no_execute = if given.no_execute {
            Some(NoExecute::Flag)
        } else {
            lit_configs.iter().any(|config| config.no_execute).then_some(NoExecute::Config)
        };
        let groups = lit_configs.iter().flat_map(|config| &config.groups).chain(native_groups);
        let bash = (first.bash.as_deref().map(text::to_path))
            .or_else(|| given.path.iter().find_map(|folder| paths::which("bash", folder)))
            .or_else(|| paths::which_on_own_path("bash"));
        Ok(Self {
            command_line: given.clone(),
            groups: groups.map(|(name, size)| (name.clone(), *size)).collect(),
            default_timeout: first.timeout,
            no_execute,
            per_test_coverage: given.per_test_coverage || first.per_test_coverage,
            forward_slashes: param("use_normalized_slashes").is_some_and(|on| !on.is_empty()),
            output_limit,
            has_updaters: first.has_updaters,
            has_own_updaters: first.has_own_updaters,
            bash,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_triples_config_can_switch_execution_off() {
        let configs = [LitConfig::default(), LitConfig { no_execute: true, ..Default::default() }];
        let of = |given: &Settings, configs| {
            RunSettings::new(given, &BTreeMap::new(), configs).unwrap().no_execute
        };
        assert_eq!(of(&Settings::default(), &configs[..1]), None);
        assert_eq!(of(&Settings::default(), &configs), Some(NoExecute::Config));
        let flag = Settings { no_execute: true, ..Settings::default() };
        assert_eq!(of(&flag, &configs), Some(NoExecute::Flag));
    }
}
