//! Sums up what a test is given: its commands, its environment and how it is judged.

use impact::digest_of;
use suite::discovery::Test;
use suite::plan::{Commands, ShellPlan, TestPlan};
use system::{text, trace};

use crate::run::Executor;

/// What the plans of a run have in common.
pub struct PlanDigests {
    /// The run's folder, which has another name each time.
    scratch: String,
    common: u64,
}

impl PlanDigests {
    pub fn new(executor: &Executor) -> Self {
        let Executor { options, settings, scratch, .. } = executor;
        let valgrind = settings.command_line.valgrind.as_ref().map(|it| it.command());
        let common = (trace::surroundings(), valgrind, &settings.bash, options.preserves_tmp);
        Self { scratch: text::from_os(scratch.path()), common: digest_of(&common) }
    }

    /// None where a Python format has yet to say what the commands are.
    pub fn of(&self, test: &Test, plan: &TestPlan<'_>) -> Option<u64> {
        let TestPlan { commands, environment, expects_failure, timeout } = plan;
        let commands = match commands {
            Commands::Shell(shell) => {
                let ShellPlan { script, lines, dialect, pipefail, stands_in, retries, .. } =
                    &**shell;
                let lines = self.of_texts(lines.iter().map(|line| &line.command));
                let shell = (*dialect as u8, pipefail, stands_in, retries);
                digest_of(&(lines, shell, &script.paths.folder, &script.paths.temp_base))
            }
            // It runs in rlit's own folder.
            Commands::GoogleTest { args, .. } => digest_of(&(args, std::env::current_dir().ok())),
            Commands::Python { .. } => return None,
        };
        let variables = self.of_texts(environment.iter().flat_map(|(name, value)| [name, value]));
        Some(digest_of(&(self.common, test.file(), commands, variables, expects_failure, timeout)))
    }

    fn of_texts<'a>(&self, texts: impl Iterator<Item = &'a String>) -> u64 {
        let joined = texts.fold(String::new(), |joined, text| joined + text + "\0");
        digest_of(&joined.replace(&self.scratch, "\0scratch"))
    }
}
