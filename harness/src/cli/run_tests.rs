//! `rlit PATH...`: takes a run through its stages, and chooses the exit code.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow};
use results::formats::native::ShardPlan;
use runner::events::{Code, Event, Record, TestResult};
use runner::run::{self, BashScript, Cut, Executor, Repetition};
use suite::config::RunSettings;
use suite::diagnostics::{Diagnostics, say};
use suite::discovery::balance::{self, RecordedTimes};
use suite::discovery::times::{self, Timing};
use suite::discovery::{self, Selection, Shard, Test};
use suite::list::{TestList, Variants};
use system::scratch::Scratch;
use system::text;

use super::flags::ListingFlags;
use super::options::Options;
use super::{TESTS_FAILED, TROUBLE};
use crate::report::{self, ReportFiles, Reporter, Terminal, UnsupportedReasons, listing};

pub fn run(options: Options) -> Result<u8> {
    options.reports.clear()?;
    if options.workflow.watch {
        return super::watch::run(&options);
    }
    let scratch = Arc::new(Scratch::new()?);
    let exit_code = run_in(&scratch, options);
    scratch.remove();
    exit_code
}

fn run_in(scratch: &Arc<Scratch>, options: Options) -> Result<u8> {
    let diagnostics = Arc::new(options.diagnostics);
    let mut files = ReportFiles::new(&options.reports, &diagnostics)?;
    let (paths, given) = (&options.paths, &options.settings);
    let mut loaded = TestList::load(paths, given, Variants::ThatRun, &diagnostics, scratch)?;
    let (mut tests, settings) = (std::mem::take(&mut loaded.tests), &loaded.settings);
    if let Some(listing) = list(&mut tests, &options.listing)? {
        report::print(&listing)?;
        return Ok(0);
    }

    if options.requires_gpu {
        cuda::devices::driver().map_err(|why| anyhow!("--require-gpu: {why}"))?;
    }
    cuda::equip(&mut tests, options.tests_per_device, scratch);
    options.selection.sort(&mut tests);
    let take_shard = |shard: Shard, all: &[usize]| {
        let own = take_shard(shard, &tests, all, options.shard_times.as_ref(), &diagnostics);
        files.shard = options.reports.results.is_some().then(|| {
            let name = |&at: &usize| tests[at].name();
            ShardPlan::new(shard.number, shard.count, own.iter().map(name), all.iter().map(name))
        });
        own
    };
    let chosen = match choose(&tests, &options.selection, options.allow_empty_runs, take_shard)? {
        Choice::Tests(positions) => positions,
        Choice::Nothing { exit_code } => {
            return Ok(files.report_no_tests().map(|()| exit_code)?);
        }
    };
    let tests: Vec<Arc<Test>> = tests.into_iter().map(Arc::new).collect();
    let selected: Vec<_> = chosen.iter().map(|&position| Arc::clone(&tests[position])).collect();
    let executor =
        |run| Executor::new(run, settings.clone(), Arc::clone(scratch), Arc::clone(&diagnostics));
    if options.workflow.print_script {
        return print_script(&selected, settings);
    }
    let no_execute = settings.no_execute.is_some();
    files.no_execute = no_execute;
    let mut reporters: Vec<Box<dyn Reporter>> = Vec::new();
    if options.workflow.explain_unsupported {
        reporters.push(Box::new(UnsupportedReasons));
    }
    reporters.push(Box::new(Terminal::new(options.terminal.clone())));
    reporters.push(Box::new(files));
    // One reporter's failure must not cost the others their turn.
    let mut report = |event: &Event<'_>| {
        reporters.iter_mut().map(|reporter| reporter.report(event)).fold(Ok(()), io::Result::and)
    };

    let started = Instant::now();
    let (ran, cut) = match options.workflow.repeat {
        Some(times) => {
            let repetition =
                Repetition { times: times.get(), options: &options.run, executor: &executor };
            repetition.run(&selected, tests.len(), &mut report)?
        }
        None => run::run(selected, tests.len(), executor(options.run.clone())?, &mut report),
    };
    let seconds = started.elapsed().as_secs_f64();
    match cut {
        Some(Cut::Interrupted(_)) => say("  interrupted by user, skipping remaining tests"),
        Some(Cut::MaxFailures) => {
            say("warning: reached maximum number of test failures, skipping remaining tests")
        }
        Some(Cut::MaxTime) => say("warning: reached timeout, skipping remaining tests"),
        Some(Cut::Failed(_)) | None => {}
    }
    if options.records_times && !no_execute {
        record_times(&ran, &diagnostics);
    }
    let records = all_records(&tests, &chosen, ran);
    let reported = report(&Event::Finished { records: &records, seconds });
    match cut {
        Some(Cut::Failed(error)) => Err(error.into()),
        Some(Cut::Interrupted(exit_code)) => Ok(reported.map(|()| exit_code)?),
        _ => Ok(reported.map(|()| exit_code(&records, options.ignore_fail, &diagnostics))?),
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

enum Choice {
    Tests(Vec<usize>),
    Nothing { exit_code: u8 },
}

fn choose(
    tests: &[Test],
    selection: &Selection,
    allow_empty: bool,
    take_shard: impl FnOnce(Shard, &[usize]) -> Vec<usize>,
) -> Result<Choice> {
    let mut chosen = selection.filter(tests)?;
    if chosen.is_empty() {
        let (advice, exit_code) = match allow_empty {
            true => ("Suppressing error because '--allow-empty-runs' was specified.", 0),
            false => ("Use '--allow-empty-runs' to suppress this error.", TROUBLE),
        };
        say(format_args!(
            "error: filter did not match any tests (of {} discovered).  {advice}",
            tests.len()
        ));
        if selection.only_failed {
            say(format_args!("rlit: note: --filter-failed: {}", Selection::why_no_failures(tests)));
        }
        return Ok(Choice::Nothing { exit_code });
    }
    if let Some(shard) = selection.shard {
        chosen = take_shard(shard, &chosen);
        if chosen.is_empty() {
            say(
                "warning: shard does not contain any tests.  Consider decreasing the number of shards.",
            );
            return Ok(Choice::Nothing { exit_code: 0 });
        }
    }
    chosen.truncate(selection.max_tests.unwrap_or(usize::MAX));
    Ok(Choice::Tests(chosen))
}

/// The positions, out of `all`, of the shard's tests.
fn take_shard(
    shard: Shard,
    tests: &[Test],
    all: &[usize],
    times: Option<&RecordedTimes>,
    diagnostics: &Diagnostics,
) -> Vec<usize> {
    let Some(times) = times else {
        let own = shard.take(all);
        diagnostics.note(shard.describe(own.len(), all.len()));
        return own;
    };
    let (own, Shard { number, count }) = (balance::take(shard, tests, all, times), shard);
    let timed = all.iter().filter(|&&at| times.contains_key(&tests[at].name())).count();
    diagnostics.note(format_args!(
        "Selecting shard {number}/{count} = size {}/{}, balanced by the times of {timed} tests",
        own.len(),
        all.len()
    ));
    own
}

pub fn record_times(ran: &[Record], diagnostics: &Diagnostics) {
    let mut by_suite = BTreeMap::<usize, Vec<&Record>>::new();
    for record in ran.iter().filter(|record| record.result.span.is_some()) {
        by_suite.entry(record.test.suite.id).or_default().push(record);
    }
    for records in by_suite.values() {
        let suite = &records[0].test.suite;
        let timings = records.iter().map(|Record { test, result }| {
            (test.label(), Timing { seconds: result.seconds(), failed: result.code.is_failure() })
        });
        if let Err(error) = times::record(suite, timings) {
            let file = times::file_of(suite);
            diagnostics.warning(format_args!(
                "Could not save test time: {}: {}",
                file.display(),
                text::cause(&error)
            ));
        }
    }
}

/// A record for each discovered test, with a GoogleTest shard's tests in the shard's place.
fn all_records(tests: &[Arc<Test>], chosen: &[usize], ran: Vec<Record>) -> Vec<Record> {
    let mut ran = chosen.iter().zip(ran).peekable();
    let mut records = Vec::with_capacity(tests.len());
    for (position, test) in tests.iter().enumerate() {
        match ran.next_if(|(chosen, _)| **chosen == position) {
            Some((_, record)) if record.result.cases.is_some() => {
                records.extend(record.parts().into_owned())
            }
            Some((_, record)) => records.push(record),
            None if matches!(test.kind, discovery::Kind::GoogleTest(_)) => {}
            None => records.push(Record {
                test: Arc::clone(test),
                result: TestResult::new(Code::Excluded, ""),
            }),
        }
    }
    records
}

fn exit_code(records: &[Record], ignore_fail: bool, diagnostics: &Diagnostics) -> u8 {
    if diagnostics.errors() > 0 {
        say(format_args!("\n{} error(s) in tests", diagnostics.errors()));
        return TROUBLE;
    }
    if diagnostics.warnings() > 0 {
        say(format_args!("\n{} warning(s) in tests", diagnostics.warnings()));
    }
    let has_failure = records.iter().any(|record| record.result.code.is_failure());
    if has_failure && ignore_fail {
        say("\nExiting with status 0 instead of 1 because '--ignore-fail' was specified.");
    }
    if has_failure && !ignore_fail { TESTS_FAILED } else { 0 }
}
