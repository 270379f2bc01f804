//! Raw flags become the typed options of each stage, in this one place.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::flags::{Flags, ListingFlags, OutputFlags, ReportFlags, SelectionFlags, WorkflowFlags};
use super::results_output::ResultsFlags;
use crate::config::{Settings, Valgrind};
use crate::diagnostics::{Diagnostics, Level};
use crate::discovery::{Order, Selection, Shard};
use crate::events::Code;
use crate::pyregex::Pattern;
use crate::report::{self, FileFormat, FileOptions, OutputLevel, Rerun, TerminalOptions};
use crate::run::{Overrides, RunOptions, Updating};
use crate::{paths, text};

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub diagnostics: Diagnostics,
    pub settings: Settings,
    pub listing: ListingFlags,
    pub workflow: WorkflowFlags,
    pub selection: Selection,
    pub run: RunOptions,
    pub terminal: TerminalOptions,
    pub reports: Vec<(FileFormat, PathBuf)>,
    pub report_options: FileOptions,
    pub results: ResultsFlags,
    pub allow_empty_runs: bool,
    pub ignore_fail: bool,
    pub requires_gpu: bool,
    pub tests_per_device: Option<NonZeroUsize>,
    pub records_times: bool,
}

pub fn parse(args: Vec<String>) -> Result<Options> {
    let program = args.first().cloned().unwrap_or_default();
    let subcommands =
        super::SUBCOMMANDS.iter().map(|other| format!("\n  rlit {:13}{}", other.name, other.about));
    let after_help = format!("Other commands:{}", subcommands.collect::<String>());
    let command = Flags::command().after_help(after_help);
    let args = super::abbreviations::spell_out(args, &command);
    let matches = command.try_get_matches_from(args)?;
    let flags = Flags::from_arg_matches(&matches)?;
    let selection = selection(&flags.selection)?;
    let (terminal, level) = terminal(&flags.output, &matches, rerun(program, &flags))?;
    let mut diagnostics = Diagnostics::new(level, flags.config.debug);
    diagnostics.reserves_stdout = flags.workflow.print_script;
    if flags.selection.incremental {
        diagnostics.note("--incremental is deprecated. Failing tests now always run first.");
    }
    let reports = reports(&flags.reports);
    Ok(Options {
        paths: flags.paths.iter().map(|path| text::to_path(path)).collect(),
        diagnostics,
        settings: settings(&flags, selection.order),
        run: RunOptions { finds_causes: terminal.glance.is_some(), ..run_options(&flags, &reports) },
        terminal,
        reports,
        report_options: FileOptions {
            only_failures: flags.reports.report_failures_only,
            is_shard: selection.shard.is_some(),
            unique_name: flags.reports.use_unique_output_file_name,
        },
        selection,
        allow_empty_runs: flags.selection.allow_empty_runs,
        ignore_fail: flags.execution.ignore_fail,
        requires_gpu: flags.execution.require_gpu,
        tests_per_device: flags.execution.tests_per_device,
        // A run of nothing would wipe out the record of what fails.
        records_times: !flags.execution.skip_test_time_recording && !flags.execution.no_execute,
        listing: flags.listing,
        workflow: flags.workflow,
        results: flags.results,
    })
}

pub fn settings(Flags { config, execution, .. }: &Flags, order: Order) -> Settings {
    let param = |given: &String| {
        let (name, value) = given.split_once('=').unwrap_or((given, ""));
        (name.to_owned(), value.to_owned())
    };
    let absolute = |path: &String| text::from_os(paths::absolute(&text::to_path(path)));
    Settings {
        params: config.params.iter().map(param).collect(),
        path: config.path.iter().map(absolute).collect(),
        triples: config.triples.clone(),
        config_prefix: config.config_prefix.clone(),
        timeout: execution.timeout,
        max_retries: execution.max_retries_per_test,
        valgrind: execution
            .vg
            .then(|| Valgrind { leak_check: execution.vg_leak, args: execution.vg_arg.clone() }),
        no_execute: execution.no_execute,
        order: match order {
            Order::Lexical => "lexical",
            Order::Random => "random",
            Order::Smart => "smart",
        },
        per_test_coverage: execution.per_test_coverage,
        gtest_sharding: !execution.no_gtest_sharding,
        update_tests: execution.update_tests,
        python: config.python.as_deref().map(text::to_path),
        lit_package: config.lit_package.as_ref().map(absolute),
        llvm_lit: config.llvm_lit.as_ref().map(absolute),
    }
}

/// The flags that can change what a test does.
fn rerun(program: String, Flags { config, execution, .. }: &Flags) -> Rerun {
    let mut words = vec![program];
    words.extend(config.params.iter().map(|param| format!("-D{param}")));
    words.extend(config.path.iter().map(|folder| format!("--path={folder}")));
    let values = [
        ("config-prefix", config.config_prefix.clone()),
        ("python", config.python.clone()),
        ("lit-package", config.lit_package.clone()),
        ("llvm-lit", config.llvm_lit.clone()),
        ("timeout", execution.timeout.map(|seconds| seconds.to_string())),
    ];
    words.extend(values.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))));
    let switches =
        [("external-tools", execution.external_tools), ("vg", execution.vg), ("vg-leak", execution.vg_leak)];
    words.extend(switches.iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| format!("--{flag}")));
    words.extend(execution.vg_arg.iter().map(|arg| format!("--vg-arg={arg}")));
    Rerun { words, triples: config.triples.clone() }
}

fn selection(flags: &SelectionFlags) -> Result<Selection> {
    let pattern = |flag: &str, regex: &Option<String>| {
        regex
            .as_ref()
            .map(|regex| Pattern::new(&format!("(?i){regex}")).with_context(|| flag.to_owned()))
            .transpose()
    };
    let shard = flags
        .run_shard
        .zip(flags.num_shards)
        .map(|(number, count)| Shard { number: number.get(), count: count.get() });
    ensure!(
        shard.is_none_or(|shard| shard.number <= shard.count),
        "--run-shard must be between 1 and --num-shards (inclusive)"
    );
    Ok(Selection {
        order: if flags.shuffle { Order::Random } else { flags.order },
        filter: pattern("--filter", &flags.filter)?,
        filter_out: pattern("--filter-out", &flags.filter_out)?,
        only_failed: flags.filter_failed,
        shard,
        max_tests: flags.max_tests.map(NonZeroUsize::get),
    })
}

fn run_options(
    Flags { workers, selection, execution, .. }: &Flags,
    reports: &[(FileFormat, PathBuf)],
) -> RunOptions {
    let list =
        |given: &Option<String>| given.iter().flat_map(|list| list.split(';')).map(str::to_owned).collect();
    RunOptions {
        workers: workers.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        max_failures: execution.max_failures.map(NonZeroUsize::get),
        max_time: execution.max_time.map(|seconds| Duration::from_secs(seconds.get() as u64)),
        external_tools: execution.external_tools,
        cold: execution.cold,
        verify_warm: execution.verify_warm.unwrap_or(0),
        preserves_tmp: std::env::var_os("LIT_PRESERVES_TMP").is_some(),
        keeps_all_output: reports
            .iter()
            .any(|(format, _)| matches!(format, FileFormat::Json | FileFormat::ResultDb)),
        finds_causes: false,
        updating: execution
            .update_tests
            .then_some(Updating::Write)
            .or(execution.propose_updates.then_some(Updating::Propose)),
        overrides: Overrides {
            xfail: list(&selection.xfail),
            xfail_not: list(&selection.xfail_not),
            unsupported: list(&selection.unsupported),
            unsupported_not: list(&selection.unsupported_not),
            exclude_xfail: selection.exclude_xfail,
        },
    }
}

fn reports(flags: &ReportFlags) -> Vec<(FileFormat, PathBuf)> {
    let given = [
        (FileFormat::Json, &flags.output),
        (FileFormat::Junit, &flags.xunit_xml_output),
        (FileFormat::ResultDb, &flags.resultdb_output),
        (FileFormat::TimeTrace, &flags.time_trace_output),
    ];
    given.into_iter().filter_map(|(format, path)| Some((format, text::to_path(path.as_ref()?)))).collect()
}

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
    use {Change::*, OutputLevel::*};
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
            positions(flag).flat_map(|position| effects.iter().map(move |&effect| (position, effect))),
        );
    }
    changes.extend(positions("test_output").zip(flags.test_output.iter().copied().map(Outputs)));
    changes
        .extend(positions("print_result_after").zip(flags.print_result_after.iter().copied().map(Results)));
    changes.extend(positions("diagnostic_level").zip(flags.diagnostic_level.map(Diagnostics)));
    changes.sort_by_key(|(position, _)| *position);
    changes.into_iter().map(|(_, change)| change).collect()
}

fn terminal(flags: &OutputFlags, matches: &ArgMatches, rerun: Rerun) -> Result<(TerminalOptions, Level)> {
    let shown = [
        (flags.show_excluded, Code::Excluded),
        (flags.show_skipped, Code::Skipped),
        (flags.show_unsupported, Code::Unsupported),
        (flags.show_pass, Code::Pass),
        (flags.show_flakypass, Code::FlakyPass),
        (flags.show_fixed, Code::Fixed),
        (flags.show_xfail, Code::Xfail),
    ];
    let time_tests = flags.time_tests.as_deref().map(|count| match count.eq_ignore_ascii_case("all") {
        true => Ok(usize::MAX),
        false => {
            count.parse().map(NonZeroUsize::get).context("--time-tests takes a positive number or 'all'")
        }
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
        shown_codes: shown.into_iter().filter_map(|(is_shown, code)| is_shown.then_some(code)).collect(),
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
