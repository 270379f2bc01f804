//! The tests of a run and their configs, loaded once for whoever runs, watches, lints or lists them.

use std::path::PathBuf;
use std::sync::Arc;

use system::scratch::Scratch;

use crate::config::{ConfigError, ConfigSources, Loader, NoExecute, RunSettings, Settings};
use crate::diagnostics::Diagnostics;
use crate::discovery::{self, Test, UnlistedFile};
use crate::variants;

/// Which of a test's triples get an entry in the list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variants {
    /// One entry for each triple if the outcome can depend on it, and otherwise one in all.
    ThatRun,
    /// The test under its default config, and again under each triple's.
    All,
}

/// Keep it for as long as its tests are in use: dropping it ends the Python configs, which then
/// clean up after themselves.
pub struct TestList {
    /// In the order of discovery. There may be none.
    pub tests: Vec<Test>,
    pub unlisted: Vec<UnlistedFile>,
    pub settings: RunSettings,
    /// Whether any test has triples, so that an edit to its text can change the list.
    pub has_variants: bool,
    loader: Loader,
}

/// Why there is no list, or no test in it.
#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// Configs have called `lit_config.error`, which printed the messages.
    #[error("{0} errors, exiting.")]
    Reported(usize),
    #[error("did not discover any tests for provided path(s)")]
    NoTests,
}

impl TestList {
    /// Loads the configs that `paths` lead to and finds their tests. It is an error to find none.
    pub fn load(
        paths: &[PathBuf],
        settings: &Settings,
        variants: Variants,
        diagnostics: &Arc<Diagnostics>,
        scratch: &Arc<Scratch>,
    ) -> Result<Self, ListError> {
        let list = Self::load_even_if_empty(paths, settings, variants, diagnostics, scratch)?;
        if list.tests.is_empty() { Err(ListError::NoTests) } else { Ok(list) }
    }

    /// As `load`, for a caller that has a use for `unlisted` alone.
    pub fn load_even_if_empty(
        paths: &[PathBuf],
        settings: &Settings,
        variants: Variants,
        diagnostics: &Arc<Diagnostics>,
        scratch: &Arc<Scratch>,
    ) -> Result<Self, ListError> {
        let mut loader = Loader::new(settings, diagnostics, scratch);
        let found = discovery::find_tests(&mut loader, paths);
        Self::of(found, variants, loader)
    }

    /// The files that the configs were read from.
    pub fn sources(&self) -> ConfigSources {
        self.loader.sources()
    }

    /// Loads a list that may be empty, and tells what it was read from even if that fails.
    pub fn load_with_sources(
        paths: &[PathBuf],
        settings: &Settings,
        diagnostics: &Arc<Diagnostics>,
        scratch: &Arc<Scratch>,
    ) -> (Result<Self, ListError>, ConfigSources) {
        let mut loader = Loader::new(settings, diagnostics, scratch);
        let found = discovery::find_tests(&mut loader, paths);
        let sources = loader.sources();
        (Self::of(found, Variants::ThatRun, loader), sources)
    }

    fn of(
        found: Result<discovery::Found, ConfigError>,
        variants: Variants,
        loader: Loader,
    ) -> Result<Self, ListError> {
        let discovery::Found { tests: found, unlisted } = found?;
        if let errors @ 1.. = loader.diagnostics.errors() {
            return Err(ListError::Reported(errors));
        }
        let has_variants = found.iter().any(|found| !found.variants.is_empty());
        let tests = match variants {
            Variants::ThatRun => variants::expand(found, &loader.settings, &loader.diagnostics),
            Variants::All => found
                .into_iter()
                .flat_map(|found| std::iter::once(found.test).chain(found.variants))
                .collect(),
        };
        let settings = loader.run_settings()?;
        if settings.no_execute == Some(NoExecute::Config) {
            loader.diagnostics.warning("a config sets lit_config.noExecute, so no test is run");
        }
        Ok(Self { tests, unlisted, settings, has_variants, loader })
    }
}
