//! A command as it was started, so that it can be pasted, debugged or reduced.

use std::path::{Path, PathBuf};

use results::RerunLine;
use suite::shell::{Redirect, RedirectKind};
use system::os::Environment;
use system::paths;
use system::text::{self, shell_word};

use super::plan::{Action, CommandPlan};

/// Where a command stands in a test's plan. Each index is from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub pipeline: usize,
    pub command: usize,
}

/// A program or a built-in tool that a test ran, without the `not` and `env` before it.
#[derive(Debug, Clone)]
pub struct Invocation {
    pub position: Position,
    /// None for a tool that only rlit has.
    pub program: Option<PathBuf>,
    /// With the program's name first, and wildcards expanded.
    pub args: Vec<String>,
    pub environment: Environment,
    pub folder: PathBuf,
    pub redirects: Vec<Redirect>,
    /// The program's own. Negative for a signal.
    pub status: i32,
}

impl Invocation {
    /// The shell adds the position and the redirects.
    pub(super) fn of(plan: &CommandPlan<'_>, folder: &Path, status: i32) -> Option<Self> {
        let program = match &plan.action {
            Action::Program(program) => Some(program.clone()),
            Action::Tool(_, real) => real.clone(),
            Action::Answer { .. } => return None,
        };
        Some(Self {
            position: Position::default(),
            program,
            args: plan.args.clone(),
            environment: plan.environment.clone().into_owned(),
            folder: folder.to_owned(),
            redirects: Vec::new(),
            status,
        })
    }

    /// The file after `<`.
    pub fn input_file(&self) -> Option<PathBuf> {
        let reads = |redirect: &&Redirect| redirect.kind() == Some(RedirectKind::Input);
        Some(text::join(&self.folder, &self.redirects.iter().rfind(reads)?.target.as_ref()?.text))
    }

    /// Whether its standard input is the output of the command before it.
    pub fn reads_pipe(&self) -> bool {
        self.position.command > 0 && self.input_file().is_none()
    }

    /// With the variables in which it differs from `usual`. `shows_errors` drops the redirects that
    /// would hide its messages.
    fn shell_words(&self, usual: &Environment, shows_errors: bool) -> String {
        let is_own = |(name, value): &(&String, &String)| {
            // rlit's own folder, which it adds to `PATH`, is gone after the run.
            usual.get(*name) != Some(value) && *name != "PATH" && !name.starts_with("RLIT_")
        };
        let variables = self.environment.iter().filter(is_own);
        let mut words: Vec<_> = variables.map(|(name, value)| format!("{name}={value}")).collect();
        if !words.is_empty() {
            words.insert(0, "env".to_owned());
        }
        // The user's `PATH` may have another program of this name, or none.
        let program = self
            .program
            .as_ref()
            .filter(|&program| paths::which_on_own_path(&self.args[0]).as_ref() != Some(program));
        words.push(program.map_or_else(|| self.args[0].clone(), text::from_os));
        words.extend_from_slice(&self.args[1..]);
        let mut words: Vec<_> = words.iter().map(|word| shell_word(word).into_owned()).collect();
        for redirect in &self.redirects {
            let target = shell_word(redirect.target.as_ref().map_or("", |word| &word.text));
            words.push(match redirect.kind() {
                Some(RedirectKind::Input | RedirectKind::Output) => {
                    format!("{} {target}", redirect.operator)
                }
                _ if shows_errors => continue,
                Some(RedirectKind::OutputAndError) => format!("> {target} 2>&1"),
                _ => format!("2{}{target}", redirect.operator),
            });
        }
        words.join(" ")
    }
}

/// Runs the last of `invocations` with those that pipe into it. `usual` is the environment with
/// which their test started.
pub fn rerun_line(invocations: &[Invocation], usual: &Environment) -> RerunLine {
    let start = invocations.iter().rposition(|it| !it.reads_pipe()).unwrap_or(0);
    let pipeline = &invocations[start..];
    let words = |(at, it): (usize, &Invocation)| it.shell_words(usual, at + 1 == pipeline.len());
    RerunLine {
        folder: text::from_os(&pipeline[0].folder),
        command: pipeline.iter().enumerate().map(words).collect::<Vec<_>>().join(" | "),
    }
}
