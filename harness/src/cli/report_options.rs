//! Turns the report flags into options, and finds the reports on a command line that is wrong.

use clap::CommandFactory;
use results::formats::{self, OutputFormat};
use suite::discovery::balance::RecordedTimes;
use system::output_file::OutputFile;
use system::{host, text};

use super::flags::{Flags, ResultsFlags};
use super::reproduce::verdict_flags;
use crate::report::{ReportOptions, ResultsOptions};

/// The ids of the flags that name a report file.
const REPORT_FLAGS: [&str; 5] =
    ["output", "xunit_xml_output", "resultdb_output", "time_trace_output", "results"];
/// The ids of the flags with which rlit runs no test, and so leaves the report files alone.
const NO_RUN_FLAGS: [&str; 4] = ["show_suites", "show_tests", "show_used_features", "print_script"];

pub fn report_options(flags: &Flags, matches: &clap::ArgMatches) -> ReportOptions {
    if NO_RUN_FLAGS.iter().any(|id| matches.get_flag(id)) {
        return ReportOptions::default();
    }
    let Flags { reports, results, .. } = flags;
    let file = |path: &Option<String>| Some(OutputFile(text::to_path(path.as_ref()?)));
    let files = [
        (OutputFormat::LitJson, &reports.output),
        (OutputFormat::Junit, &reports.xunit_xml_output),
        (OutputFormat::ResultDb, &reports.resultdb_output),
        (OutputFormat::TimeTrace, &reports.time_trace_output),
    ];
    let ignore_fail = flags.execution.ignore_fail.then(|| premerge::input::IGNORE_FAIL.to_owned());
    ReportOptions {
        files: files.into_iter().filter_map(|(format, path)| Some((format, file(path)?))).collect(),
        results: file(&results.results).map(|file| ResultsOptions {
            file,
            platform: results.platform.clone(),
            given: flags.paths.iter().map(|path| text::to_path(path)).collect(),
            flags: verdict_flags(flags).into_iter().chain(ignore_fail).collect(),
        }),
        only_failures: reports.report_failures_only,
        is_shard: flags.selection.num_shards.is_some(),
        unique_names: reports.use_unique_output_file_name,
    }
}

/// Read with the options, since the new results may take the place of the old.
pub fn shard_times(flags: &ResultsFlags) -> Option<RecordedTimes> {
    let platform = flags.platform.clone().unwrap_or_else(host::platform_name);
    Some(premerge::input::recorded_times(&text::to_path(flags.shard_times.as_ref()?), &platform))
}

/// Removes the earlier reports that a refused command line names. Only what is plainly a report
/// goes: in `rlit -o a.test`, the mistake is the flag.
pub fn clear_despite_bad_arguments(args: Vec<String>) {
    let mut command = Flags::command().ignore_errors(true);
    let args = super::abbreviations::spell_out(args, &command);
    let flags = each_flag_alone(&args, &mut command);
    let is_set = |id: &str| flags.iter().any(|flag| flag.get_one(id) == Some(&true));
    if NO_RUN_FLAGS.into_iter().any(is_set) {
        return;
    }
    let is_replaced = |id: &&str| *id == "results" || !is_set("use_unique_output_file_name");
    for id in REPORT_FLAGS.into_iter().filter(is_replaced) {
        let Some(path) = flags.iter().rev().find_map(|flag| flag.get_one::<String>(id)) else {
            continue;
        };
        let file = OutputFile(text::to_path(path));
        if formats::is_report(&file.start()) {
            _ = file.clear();
        }
    }
}

/// Parses each flag by itself, with the word after it, since clap stops at the first mistake.
pub fn each_flag_alone(args: &[String], command: &mut clap::Command) -> Vec<clap::ArgMatches> {
    let flags = (1..args.len()).take_while(|&at| args[at] != "--");
    let parse = |at: usize| {
        command.try_get_matches_from_mut(args[..1].iter().chain(args[at..].iter().take(2))).ok()
    };
    flags.filter(|&at| args[at].starts_with('-')).filter_map(parse).collect()
}
