//! What the tests of a run share, and the choice of format for each.

use std::io;
use std::sync::Arc;

use results::TestResult;
use suite::config::{RunSettings, Valgrind};
use suite::diagnostics::Diagnostics;
use suite::discovery::Test;
use suite::plan::{Additions, Commands, TestPlan};
use system::os::Environment;
use system::scratch::Scratch;
use system::text;

use super::worker::Worker;
use super::{RunOptions, googletest, python_format, shell_test, warm_policy};
use crate::shell::ExternalShell;
use crate::warm;

/// Runs the tests of one run, each on the worker that asks.
pub struct Executor {
    pub(super) options: RunOptions,
    pub(super) settings: RunSettings,
    pub(super) external_shell: ExternalShell,
    /// The variables that name the run's temporary folder.
    pub(super) temp_variables: Environment,
    pub(super) scratch: Arc<Scratch>,
    pub(super) warm_pool: Option<warm::Pool>,
    pub(super) blame: warm::Blame,
    pub(super) diagnostics: Arc<Diagnostics>,
    pub(super) warm_sample: warm_policy::Sample,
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
        };
        Ok(Self {
            warm_pool: warm::Pool::new().filter(|_| !options.cold),
            blame: warm::Blame::default(),
            diagnostics,
            warm_sample: warm_policy::Sample::default(),
            options,
            settings,
            external_shell,
            temp_variables,
            scratch,
        })
    }

    /// `additions` describe the devices that the test was given.
    pub(super) fn execute(
        &self,
        test: &Test,
        additions: &Additions,
        worker: &Worker,
    ) -> TestResult {
        let plan = match TestPlan::new(test, &self.settings, additions) {
            Ok(plan) => plan,
            Err(not_run) => return not_run.into(),
        };
        match &plan.commands {
            Commands::Shell(shell) => shell_test::run(self, test, additions, &plan, shell, worker),
            Commands::GoogleTest { args, variables } => {
                googletest::run(self, test, &plan, args, variables, worker)
            }
            Commands::Python { test: python, marks } => {
                python_format::run(self, test, &plan, python, *marks, worker)
            }
        }
    }

    /// The plan's environment, with the run's temporary folder.
    pub(super) fn environment(&self, plan: &TestPlan<'_>) -> Environment {
        let mut environment = plan.environment.clone();
        environment.extend(self.temp_variables.clone());
        environment
    }
}
