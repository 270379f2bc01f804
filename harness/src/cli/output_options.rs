//! Settles what a run prints, from flags that override each other from left to right.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ArgMatches;
use clap::parser::ValueSource;
use results::TestCode;
use suite::diagnostics::Level;

use super::flags::{Flags, OutputFlags};
use super::reproduce::verdict_flags;
use crate::report::{self, OutputLevel, Rerun, TerminalOptions};

#[derive(Clone, Copy)]
enum Change {
    Outputs(OutputLevel),
    Results(OutputLevel),
    Diagnostics(Level),
    Terse(bool),
    Progress(bool),
}

/// What the output flags ask for, from left to right: `-q -v` is not `-v -q`.
fn output_changes(flags: &OutputFlags, matches: &ArgMatches) -> Vec<Change> {
    use Change::*;
    use OutputLevel::*;
    let positions = |flag: &str| {
        let is_given = matches.value_source(flag) == Some(ValueSource::CommandLine);
        matches.indices_of(flag).filter(|_| is_given).into_iter().flatten()
    };
    let switches: [(&str, &[Change]); 8] = [
        ("verbose", &[Outputs(Failed)]),
        ("show_all", &[Outputs(All)]),
        ("succinct", &[Progress(true), Results(Failed)]),
        ("quiet", &[Results(Failed), Outputs(Off), Diagnostics(Level::Error), Terse(true)]),
        ("terse_summary", &[Terse(true)]),
        ("no_terse_summary", &[Terse(false)]),
        ("progress_bar", &[Progress(true)]),
        ("no_progress_bar", &[Progress(false)]),
    ];
    let mut changes = Vec::new();
    for (flag, effects) in switches {
        changes.extend(
            positions(flag)
                .flat_map(|position| effects.iter().map(move |&effect| (position, effect))),
        );
    }
    changes.extend(positions("test_output").zip(flags.test_output.iter().copied().map(Outputs)));
    changes.extend(
        positions("print_result_after").zip(flags.print_result_after.iter().copied().map(Results)),
    );
    changes.extend(positions("diagnostic_level").zip(flags.diagnostic_level.map(Diagnostics)));
    changes.sort_by_key(|(position, _)| *position);
    changes.into_iter().map(|(_, change)| change).collect()
}

/// `program` is how rlit was started. Also gives the level of the messages to show.
pub fn terminal(
    program: String,
    all: &Flags,
    matches: &ArgMatches,
) -> Result<(TerminalOptions, Level)> {
    let flags = &all.output;
    let shown = [
        (flags.show_excluded, TestCode::Excluded),
        (flags.show_skipped, TestCode::Skipped),
        (flags.show_skipped, TestCode::Unaffected),
        (flags.show_unsupported, TestCode::Unsupported),
        (flags.show_pass, TestCode::Pass),
        (flags.show_flakypass, TestCode::FlakyPass),
        (flags.show_fixed, TestCode::Fixed),
        (flags.show_xfail, TestCode::Xfail),
    ];
    let time_tests = match flags.time_tests.as_deref() {
        None => None,
        Some(count) if count.eq_ignore_ascii_case("all") => Some(usize::MAX),
        Some(count) => Some(
            count
                .parse()
                .map(NonZeroUsize::get)
                .context("--time-tests takes a positive number or 'all'")?,
        ),
    };
    let is_glance = flags.glance || (!flags.transcript && report::is_on_terminal());
    let mut options = TerminalOptions {
        results: OutputLevel::All,
        outputs: if flags.transcript || is_glance { OutputLevel::Failed } else { OutputLevel::Off },
        glance: None,
        progress: None,
        min_interval: Duration::try_from_secs_f64(flags.min_output_interval)
            .context("--min-output-interval")?,
        is_repeating: all.workflow.repeat.is_some(),
        terse: false,
        relative_paths: flags.relative_paths,
        shown_codes: shown
            .into_iter()
            .filter_map(|(is_shown, code)| is_shown.then_some(code))
            .collect(),
        time_tests,
    };
    let mut diagnostics = Level::Note;
    for change in output_changes(flags, matches) {
        // A test whose output is shown always has its result line.
        match change {
            Change::Outputs(level) => {
                (options.outputs, options.results) = (level, options.results.max(level))
            }
            Change::Results(level) => {
                (options.results, options.outputs) = (level, options.outputs.min(level))
            }
            Change::Diagnostics(level) => diagnostics = level,
            Change::Terse(terse) => options.terse = terse,
            Change::Progress(shown) => options.progress = Some(shown),
        }
    }
    // Whoever asks for the commands of passing tests wants those of failing ones too.
    let shows_only_failures = options.outputs == OutputLevel::Failed;
    if is_glance && (shows_only_failures || flags.glance) {
        let words = [vec![program], verdict_flags(all)].concat();
        options.glance = Some(Rerun { words, triples: all.config.triples.clone() });
    }
    Ok((options, diagnostics))
}
