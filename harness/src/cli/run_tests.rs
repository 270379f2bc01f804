//! `rlit PATH...`: takes a run through its stages, and chooses the exit code.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use runner::events::Reporter;
use runner::run::{BashScript, Run, RunError, RunOutcome};
use suite::config::RunSettings;
use suite::diagnostics::{Diagnostics, say};
use suite::discovery::Test;
use suite::list::{TestList, Variants};
use system::scratch::Scratch;
use system::text;

use super::exit::{TESTS_FAILED, TROUBLE};
use super::flags::ListingFlags;
use super::investigate::Investigation;
use super::options::Options;
use super::{gpu_options, tools_from};
use crate::report::{self, ReportFiles, Terminal, UnsupportedReasons, listing, remarks};

pub fn run(mut options: Options) -> Result<u8> {
    options.reports.clear()?;
    tools_from::check_folder(&options.settings)?;
    if options.workflow.watch {
        options.run.gpus = gpu_options::prepare(&options.gpus)?;
        return super::watch::run(&options);
    }
    let scratch = Arc::new(Scratch::new()?);
    let exit_code = run_in(&scratch, options);
    scratch.remove();
    exit_code
}

fn run_in(scratch: &Arc<Scratch>, mut options: Options) -> Result<u8> {
    let diagnostics = Arc::new(options.diagnostics);
    let mut files = ReportFiles::new(&options.reports, &diagnostics)?;
    let (paths, given) = (&options.paths, &options.settings);
    let mut loaded = TestList::load(paths, given, Variants::ThatRun, &diagnostics, scratch)?;
    let (mut tests, settings) = (std::mem::take(&mut loaded.tests), &loaded.settings);
    if let Some(listing) = list(&mut tests, &options.listing)? {
        report::print(&listing)?;
        return Ok(0);
    }

    options.run.gpus = gpu_options::prepare(&options.gpus)?;
    cuda::equip(&mut tests, scratch).into_iter().for_each(|old| diagnostics.note(old));
    let selected = options.selection.select(tests)?;
    remarks::selection(&selected, options.allow_empty_runs, &diagnostics);
    if selected.positions().is_empty() {
        files.report_no_tests(&selected)?;
        let is_mistake = selected.matching.is_empty() && !options.allow_empty_runs;
        return Ok(if is_mistake { TROUBLE } else { 0 });
    }
    tools_from::announce(&selected.to_run(), settings, &diagnostics)?;
    if options.workflow.print_script {
        return print_script(&selected.to_run(), settings);
    }
    let mut terminal = Terminal::new(options.terminal.clone());
    let mut unsupported = UnsupportedReasons;
    let mut reporters: Vec<&mut dyn Reporter> = vec![&mut terminal, &mut files];
    if options.workflow.explain_unsupported {
        reporters.insert(0, &mut unsupported);
    }
    let mut investigation = Investigation::asked_by(&options.workflow)?;
    if investigation.is_some() && selected.positions().len() > 1 {
        options.run.max_failures.get_or_insert(1);
    }
    reporters.extend(investigation.as_mut().map(|it| it as &mut dyn Reporter));
    let run = Run { options: &options.run, settings, scratch, diagnostics: &diagnostics };
    let outcome = run.execute(&selected, &mut |event| reporters.report(event));
    options.run.gpus.check.iter().for_each(|check| check.remove_files());
    if let (Some(investigation), Ok(RunOutcome::NoTestFailed | RunOutcome::TestsFailed)) =
        (investigation, &outcome)
    {
        investigation.carry_out(&run)?;
    }
    match outcome {
        Ok(outcome) => Ok(exit_code(outcome, options.ignore_fail, &diagnostics)),
        // Bare, so that a closed pipe is recognised.
        Err(RunError::Io(error)) => Err(error.into()),
        Err(error) => Err(error.into()),
    }
}

fn list(tests: &mut [Test], flags: &ListingFlags) -> Result<Option<String>> {
    if flags.show_suites || flags.show_tests {
        tests.sort_by(Test::listing_order);
        let parts = [
            flags.show_suites.then(|| listing::suites(tests)),
            flags.show_tests.then(|| listing::tests(tests)),
        ];
        return Ok(Some(parts.into_iter().flatten().collect()));
    }
    Ok(flags.show_used_features.then(|| listing::used_features(tests)).transpose()?)
}

fn print_script(tests: &[Arc<Test>], settings: &RunSettings) -> Result<u8> {
    let mut tests: Vec<&Test> = tests.iter().map(|test| &**test).collect();
    tests.sort_by(|a, b| a.listing_order(b));
    let script = BashScript::of(&tests, settings);
    // The very bytes, which need not be UTF-8.
    io::stdout().write_all(&text::encode(&script.text))?;
    script.problems.iter().for_each(say);
    Ok(if script.problems.is_empty() { 0 } else { TROUBLE })
}

fn exit_code(outcome: RunOutcome, ignore_fail: bool, diagnostics: &Diagnostics) -> u8 {
    if let RunOutcome::Interrupted(exit_code) = outcome {
        return exit_code;
    }
    if diagnostics.errors() > 0 {
        say(format_args!("\n{} error(s) in tests", diagnostics.errors()));
        return TROUBLE;
    }
    if diagnostics.warnings() > 0 {
        say(format_args!("\n{} warning(s) in tests", diagnostics.warnings()));
    }
    let has_failure = outcome == RunOutcome::TestsFailed;
    if has_failure && ignore_fail {
        say("\nExiting with status 0 instead of 1 because '--ignore-fail' was specified.");
    }
    if has_failure && !ignore_fail { TESTS_FAILED } else { 0 }
}
