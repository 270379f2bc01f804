//! What the tests of a run share.

use std::io;
use std::sync::{Arc, OnceLock};

use suite::config::{RunSettings, Valgrind};
use suite::diagnostics::Diagnostics;
use suite::plan::{Commands, TestPlan};
use system::os::Environment;
use system::scratch::Scratch;
use system::text;

use super::RunOptions;
use super::own_shell::OwnShells;
use crate::affected::Recorder;
use crate::gpu::RunGpus;
use crate::shell::ExternalShell;
use crate::warm;

/// The options, settings and servers of one run.
pub struct Executor {
    pub(crate) options: RunOptions,
    pub(crate) settings: RunSettings,
    pub(super) external_shell: ExternalShell,
    /// The variables that name the run's temporary folder.
    pub(super) temp_variables: Environment,
    pub(crate) scratch: Arc<Scratch>,
    pub(super) warm_pool: Option<warm::Pool>,
    pub(super) blame: warm::Blame,
    pub(super) diagnostics: Arc<Diagnostics>,
    pub(super) warm_sample: warm::Sample,
    pub(super) gpus: RunGpus,
    pub(super) own_shells: OwnShells,
    pub(super) recorder: Option<Arc<Recorder>>,
}

impl Executor {
    pub fn new(
        options: RunOptions,
        settings: RunSettings,
        scratch: Arc<Scratch>,
        diagnostics: Arc<Diagnostics>,
    ) -> io::Result<Self> {
        let mut temp_variables = Environment::new();
        if !options.preserves_tmp {
            let folder = text::from_os(scratch.folder("tmp")?);
            temp_variables.extend(
                ["TMP", "TMPDIR", "TEMP", "TEMPDIR"].map(|name| (name.to_owned(), folder.clone())),
            );
        }
        let valgrind = settings.command_line.valgrind.as_ref();
        let external_shell = ExternalShell {
            bash: settings.bash.clone(),
            run_under: valgrind.map(Valgrind::command).unwrap_or_default(),
            takes_hook: OnceLock::new(),
        };
        Ok(Self {
            gpus: RunGpus::new(&options.gpus, Arc::clone(&scratch), Arc::clone(&diagnostics)),
            warm_pool: warm::Pool::new(&options.warm_tools).filter(|_| !options.cold),
            blame: warm::Blame::default(),
            diagnostics,
            warm_sample: warm::Sample::default(),
            own_shells: OwnShells::default(),
            recorder: None,
            options,
            settings,
            external_shell,
            temp_variables,
            scratch,
        })
    }

    /// For a run of the tests that `recorder` has chosen, in their order.
    pub(crate) fn recording(self, recorder: Option<Arc<Recorder>>) -> Self {
        Self { recorder, ..self }
    }

    /// The plan's environment, with the run's temporary folder.
    pub(super) fn environment(&self, plan: &TestPlan<'_>) -> Environment {
        let mut environment = plan.environment.clone();
        // A Python format has had these, and may have changed them.
        if !matches!(&plan.commands, Commands::Shell(shell) if shell.is_handed_over) {
            environment.extend(self.temp_variables.clone());
        }
        environment
    }
}
