//! `--watch`: turns the events of a watch into terminal text and report files.

use std::cell::RefCell;
use std::io;

use anyhow::Result;
use results::formats::RunStatus;
use runner::events::{Event, Record};
use runner::watch::{self, WatchEvent, WatchOptions};
use suite::list::ListError;
use system::{os, paths};

use super::exit::{TROUBLE, explain};
use super::options::Options;
use crate::report::{self, Reporter, Terminal, UnsupportedReasons, watch as text};

pub fn run(options: &Options) -> Result<u8> {
    let watched = WatchOptions {
        paths: &options.paths,
        settings: &options.settings,
        selection: &options.selection,
        run: &options.run,
        diagnostics: &options.diagnostics,
        may_trace: !options.workflow.no_tracing,
    };
    let terminal = RefCell::new(Terminal::new(options.terminal.clone()));
    watch::watch(&watched, &|event| show(event, options, &mut terminal.borrow_mut()))?;
    Ok(os::interrupt().unwrap_or(TROUBLE))
}

fn show(event: WatchEvent<'_>, options: &Options, terminal: &mut Terminal) -> io::Result<()> {
    let note = |message: &str| suite::diagnostics::say(format_args!("rlit: note: {message}"));
    match event {
        WatchEvent::Changed(paths) => report::print(&text::heading(paths))?,
        WatchEvent::LoadFailed(error) => {
            if os::interrupt().is_none() {
                let error = error.downcast::<ListError>();
                explain(&error.map_or_else(anyhow::Error::from_boxed, |error| (*error).into()));
            }
            options.reports.clear().map_err(io::Error::other)?;
        }
        WatchEvent::Run(event) => terminal.report(event)?,
        WatchEvent::RoundCutShort => {
            note("a file has changed; finishing the tests that have started")
        }
        WatchEvent::RoundFinished { ran, latest, status, seconds } => {
            summarize(ran, seconds, options, terminal)?;
            *terminal = Terminal::new(options.terminal.clone());
            let status =
                RunStatus { unfinished: status.due, errors: 0, no_execute: status.no_execute };
            options.reports.write(latest, seconds, status).map_err(io::Error::other)?;
        }
        WatchEvent::Idle { failures, status } => {
            let prompt = os::interrupt().map_or("Watching for changes; Ctrl-C ends.\n", |_| "");
            report::print(&(text::status(failures, status) + prompt))?;
        }
        WatchEvent::WaitingForProgram(path) => {
            note(&format!("waiting for {} to be written", paths::shown(path)));
        }
        WatchEvent::WrittenByTests(path) => note(&format!(
            "the tests seem to write {}; from now on, only a change between runs counts",
            paths::shown(path)
        )),
    }
    Ok(())
}

fn summarize(
    ran: &[Record],
    seconds: f64,
    options: &Options,
    terminal: &mut Terminal,
) -> io::Result<()> {
    let started = ran.iter().filter(|record| record.result.span.is_some());
    let records: Vec<Record> = started.flat_map(|record| record.parts().into_owned()).collect();
    let finished = Event::Finished { records: &records, seconds };
    if options.workflow.explain_unsupported {
        UnsupportedReasons.report(&finished)?;
    }
    // Otherwise lit's summary would only repeat the status.
    if options.terminal.time_tests.is_some() || !options.terminal.shown_codes.is_empty() {
        terminal.report(&finished)?;
    }
    report::print(&text::tally(&records, seconds))
}
