//! Raw flags become the typed options of each stage, in this one place.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use authoring::update::{TestUpdater, UpdateMode};
use clap::{CommandFactory, FromArgMatches};
use results::formats::OutputFormat;
use runner::affected::AffectedOptions;
use runner::run::{RunOptions, Updater};
use suite::config::{Overrides, Settings, Valgrind};
use suite::diagnostics::Diagnostics;
use suite::discovery::{Order, Selection, Shard};
use suite::plan::OtherBuild;
use suite::pyregex::Pattern;
use system::{paths, text};

use super::flags::{Flags, GpuFlags, ListingFlags, WorkflowFlags};
use super::output_options::terminal;
use super::report_options::{report_options, shard_times};
use super::subcommand::Subcommand;
use crate::report::{ReportOptions, ResultsOptions, TerminalOptions};

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub diagnostics: Diagnostics,
    pub settings: Settings,
    pub listing: ListingFlags,
    pub workflow: WorkflowFlags,
    pub selection: Selection,
    pub run: RunOptions,
    pub terminal: TerminalOptions,
    pub reports: ReportOptions,
    pub allow_empty_runs: bool,
    pub ignore_fail: bool,
    /// `run` gets what comes of these only when tests are about to run, since that asks the driver.
    pub gpus: GpuFlags,
}

pub fn parse(args: Vec<String>) -> Result<Options> {
    let program = args.first().cloned().unwrap_or_default();
    let subcommands =
        Subcommand::all().map(|(_, name, about)| format!("\n  rlit {name:13}{about}"));
    let after_help = format!("Other commands:{}", subcommands.collect::<String>());
    let command = Flags::command().after_help(after_help);
    let args = super::abbreviations::spell_out(args, &command);
    let matches = command.try_get_matches_from(args)?;
    let flags = Flags::from_arg_matches(&matches)?;
    let selection = selection(&flags)?;
    let (terminal, level) = terminal(program, &flags, &matches)?;
    let mut diagnostics = Diagnostics::new(level, flags.config.debug);
    diagnostics.reserves_stdout = flags.workflow.print_script;
    if flags.selection.incremental {
        diagnostics.note("--incremental is deprecated. Failing tests now always run first.");
    }
    let reports = report_options(&flags, &matches);
    let mut settings = settings(&flags, selection.order);
    if reports.results.is_some() {
        let limit = ResultsOptions::OUTPUT_LIMIT.to_string();
        settings.params.entry("output_limit".to_owned()).or_insert(limit);
    }
    Ok(Options {
        paths: flags.paths.iter().map(|path| text::to_path(path)).collect(),
        diagnostics,
        settings,
        run: RunOptions {
            finds_causes: terminal.glance.is_some() || reports.results.is_some(),
            ..run_options(&flags, &reports)
        },
        terminal,
        reports,
        selection,
        allow_empty_runs: flags.selection.allow_empty_runs,
        ignore_fail: flags.execution.ignore_fail,
        gpus: flags.gpus,
        listing: flags.listing,
        workflow: flags.workflow,
    })
}

pub fn settings(Flags { config, selection, execution, .. }: &Flags, order: Order) -> Settings {
    let param = |given: &String| {
        let (name, value) = given.split_once('=').unwrap_or((given, ""));
        (name.to_owned(), value.to_owned())
    };
    let absolute = |path: &String| text::from_os(paths::absolute(&text::to_path(path)));
    let list = |given: &Option<String>| {
        given.iter().flat_map(|list| list.split(';')).map(str::to_owned).collect()
    };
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
        update_tests: execution.update_tests || execution.propose_updates,
        propose_updates: execution.propose_updates,
        python: config.python.as_deref().map(text::to_path),
        lit_package: config.lit_package.as_ref().map(absolute),
        llvm_lit: config.llvm_lit.as_ref().map(absolute),
        external_tools: execution.external_tools,
        tools_from: config.tools_from.as_ref().map(|it| OtherBuild::at(&text::to_path(it))),
        overrides: Overrides {
            xfail: list(&selection.xfail),
            xfail_not: list(&selection.xfail_not),
            unsupported: list(&selection.unsupported),
            unsupported_not: list(&selection.unsupported_not),
            exclude_xfail: selection.exclude_xfail,
        },
    }
}

fn selection(Flags { selection: flags, results, .. }: &Flags) -> Result<Selection> {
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
        shard_times: shard_times(results),
        max_tests: flags.max_tests.map(NonZeroUsize::get),
    })
}

fn run_options(
    Flags { workers, execution, workflow, selection, .. }: &Flags,
    reports: &ReportOptions,
) -> RunOptions {
    RunOptions {
        workers: workers
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get),
        max_failures: execution.max_failures.map(NonZeroUsize::get),
        max_time: execution.max_time.map(|seconds| Duration::from_secs(seconds.get() as u64)),
        repeat: workflow.repeat.map(NonZeroUsize::get),
        records_times: !execution.skip_test_time_recording,
        cold: execution.cold,
        warm_tools: execution.warm.clone(),
        verify_warm: execution.verify_warm.unwrap_or(0),
        preserves_tmp: std::env::var_os("LIT_PRESERVES_TMP").is_some(),
        keeps_all_output: reports
            .files
            .iter()
            .any(|(format, _)| matches!(format, OutputFormat::LitJson | OutputFormat::ResultDb)),
        finds_causes: false,
        gpus: Default::default(),
        affected: (selection.affected || selection.explain_affected).then_some(AffectedOptions {
            explains: selection.explain_affected,
            reorders: selection.order == Order::Smart && !selection.shuffle,
        }),
        updater: execution
            .update_tests
            .then_some(UpdateMode::Write)
            .or(execution.propose_updates.then_some(UpdateMode::Propose))
            .map(|mode| Arc::new(TestUpdater::new(mode)) as Arc<dyn Updater>),
    }
}
