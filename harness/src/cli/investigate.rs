//! `--debugger` and `--reduce`: what follows a run's first failure.

use std::io;

use anyhow::{Context, Result};
use authoring::debugger::Debugger;
use authoring::reduce::Reduction;
use results::TestCode;
use runner::events::{Event, Record, Reporter};
use runner::run::{Run, Stopped};
use system::{paths, text};

use super::flags::WorkflowFlags;
use crate::report::{self, screen::harmless};

/// Waits for a failure.
pub struct Investigation {
    /// None for `--reduce`.
    debugger: Option<Debugger>,
    failure: Option<Record>,
}

impl Reporter for Investigation {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        if let Event::Finished { records, .. } = event {
            let failures = records.iter().filter(|record| record.result.code.is_failure());
            // An XPASS or an UNRESOLVED test has no command to blame.
            let has_culprit =
                |it: &&Record| matches!(it.result.code, TestCode::Fail | TestCode::Timeout);
            self.failure = failures.min_by_key(|record| !has_culprit(record)).cloned();
        }
        Ok(())
    }
}

impl Investigation {
    /// Looks for the debugger now, before any test has run.
    pub fn asked_by(flags: &WorkflowFlags) -> Result<Option<Self>> {
        let debugger = flags.debugger.as_ref().map(|command| Debugger::find(command.as_deref()));
        let debugger = debugger.transpose().context("--debugger")?;
        Ok((debugger.is_some() || flags.reduce).then_some(Self { debugger, failure: None }))
    }

    pub fn carry_out(self, run: &Run<'_>) -> Result<()> {
        let flag = if self.debugger.is_some() { "--debugger" } else { "--reduce" };
        let Some(failure) = self.failure else {
            run.diagnostics.note(format_args!("{flag}: no test has failed"));
            return Ok(());
        };
        let investigate = || {
            let stopped = run.replay(&failure)?;
            match &self.debugger {
                Some(debugger) => debug(debugger, &failure, &stopped),
                None => reduce(&failure, &stopped, run),
            }
        };
        investigate().with_context(|| format!("{flag}: {}", failure.test.name()))
    }
}

fn debug(debugger: &Debugger, failure: &Record, stopped: &Stopped) -> Result<()> {
    let line = stopped.line.map_or_else(String::new, |line| format!(":{line}"));
    let words: Vec<_> = stopped.invocation.args.iter().map(|arg| text::shell_word(arg)).collect();
    let (file, words) = (paths::shown(&failure.test.file()), words.join(" "));
    report::print(&format!("\n{}\n", harmless(&format!("Debugging {file}{line}: {words}"))))?;
    Ok(debugger.start(stopped)?)
}

fn reduce(failure: &Record, stopped: &Stopped, run: &Run<'_>) -> Result<()> {
    let reduction = Reduction::prepare(&failure.test, stopped)?;
    let script = paths::shown(&reduction.script);
    let mut text = format!("\nWrote {}, which looks for:\n", harmless(&script));
    text.extend(reduction.signs.iter().map(|sign| format!("  {}\n", harmless(sign))));
    report::print(&text)?;
    if reduction.signs.len() == 1 {
        run.diagnostics.warning(
            "the crash has no message and no steady stack, so another with this status would pass for it",
        );
    }
    let reducer = reduction.find_reducer()?;
    let log = paths::shown(&reduction.log());
    report::print(&format!("Reducing with {}; its log is {log}\n", paths::shown(&reducer)))?;
    let reduced = reduction.run(&reducer, run.options.workers)?;
    let [before, after] = reduced.sizes.map(|bytes| text::counted(bytes, "byte"));
    let stop = if reduced.was_interrupted { " until interrupted" } else { "" };
    let mut text = format!("\n{} ({before} to {after}{stop}):\n\n", paths::shown(&reduced.file));
    text.extend(reduced.test.lines().map(|line| harmless(line) + "\n"));
    Ok(report::print(&text)?)
}
