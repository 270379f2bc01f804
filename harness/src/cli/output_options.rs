//! Settles what a run prints, from flags that override each other from left to right.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ArgMatches;
use clap::parser::ValueSource;
use runner::events::Code;
use suite::diagnostics::Level;
use system::{paths, text};

use super::flags::{Flags, OutputFlags};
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

pub fn terminal(
    flags: &OutputFlags,
    matches: &ArgMatches,
    rerun: Rerun,
) -> Result<(TerminalOptions, Level)> {
    let shown = [
        (flags.show_excluded, Code::Excluded),
        (flags.show_skipped, Code::Skipped),
        (flags.show_unsupported, Code::Unsupported),
        (flags.show_pass, Code::Pass),
        (flags.show_flakypass, Code::FlakyPass),
        (flags.show_fixed, Code::Fixed),
        (flags.show_xfail, Code::Xfail),
    ];
    let time_tests =
        flags.time_tests.as_deref().map(|count| match count.eq_ignore_ascii_case("all") {
            true => Ok(usize::MAX),
            false => count
                .parse()
                .map(NonZeroUsize::get)
                .context("--time-tests takes a positive number or 'all'"),
        });
    let is_glance = flags.glance || (!flags.transcript && report::is_on_terminal());
    let mut options = TerminalOptions {
        results: OutputLevel::All,
        outputs: if flags.transcript || is_glance { OutputLevel::Failed } else { OutputLevel::Off },
        glance: None,
        progress: None,
        min_interval: Duration::try_from_secs_f64(flags.min_output_interval)
            .context("--min-output-interval")?,
        terse: false,
        relative_paths: flags.relative_paths,
        shown_codes: shown
            .into_iter()
            .filter_map(|(is_shown, code)| is_shown.then_some(code))
            .collect(),
        time_tests: time_tests.transpose()?,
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
    options.glance = (is_glance && (shows_only_failures || flags.glance)).then_some(rerun);
    Ok((options, diagnostics))
}

/// How to start a run like this one.
pub fn rerun(program: String, flags: &Flags) -> Rerun {
    Rerun {
        words: [vec![program], verdict_flags(flags)].concat(),
        triples: flags.config.triples.clone(),
    }
}

/// The flags that can change a test's verdict, in a form that works from any folder.
pub fn verdict_flags(Flags { config, selection, execution, .. }: &Flags) -> Vec<String> {
    let absolute = |path: &String| text::from_os(paths::absolute(&text::to_path(path)));
    let mut words: Vec<String> = config.params.iter().map(|param| format!("-D{param}")).collect();
    words.extend(config.path.iter().map(|folder| format!("--path={}", absolute(folder))));
    let values = [
        ("config-prefix", config.config_prefix.clone()),
        ("python", config.python.clone()),
        ("lit-package", config.lit_package.as_ref().map(absolute)),
        ("llvm-lit", config.llvm_lit.as_ref().map(absolute)),
        ("timeout", execution.timeout.map(|seconds| seconds.to_string())),
        ("max-retries-per-test", execution.max_retries_per_test.map(|count| count.to_string())),
        ("xfail", selection.xfail.clone()),
        ("xfail-not", selection.xfail_not.clone()),
        ("unsupported-not", selection.unsupported_not.clone()),
    ];
    words.extend(
        values.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))),
    );
    let switches = [
        ("no-execute", execution.no_execute),
        ("external-tools", execution.external_tools),
        ("cold", execution.cold),
        ("no-gtest-sharding", execution.no_gtest_sharding),
        ("per-test-coverage", execution.per_test_coverage),
        ("vg", execution.vg),
        ("vg-leak", execution.vg_leak),
    ];
    words.extend(
        switches.iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| format!("--{flag}")),
    );
    words.extend(execution.vg_arg.iter().map(|arg| format!("--vg-arg={arg}")));
    words
}
