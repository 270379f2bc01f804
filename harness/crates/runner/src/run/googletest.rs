//! The GoogleTest format: runs one shard of a program, and reads its report test by test.

use std::path::Path;
use std::time::{Duration, SystemTime};

use results::{CaseResult, Output, ProgramRun};
use serde::Deserialize;
use suite::config::Valgrind;
use suite::discovery::{GoogleTestProgram, Test};
use system::capture::Capture;
use system::{os, paths, text};

use super::Executor;
use super::worker::Worker;
use crate::events::{Code, Span, TestResult};

const OUTPUT_LIMIT: usize = 8 << 20;

#[derive(Deserialize)]
struct Report {
    random_seed: Option<i64>,
    testsuites: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    testsuite: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    result: String,
    /// Such as "0.01s".
    time: String,
    failures: Option<Vec<Failure>>,
}

#[derive(Deserialize)]
struct Failure {
    failure: String,
}

impl Case {
    fn verdict(&self) -> (Code, String) {
        match (self.result.as_str(), &self.failures) {
            ("SKIPPED", _) => (Code::Skipped, String::new()),
            (_, Some(failures)) => {
                (Code::Fail, failures.iter().map(|entry| format!("{}\n", entry.failure)).collect())
            }
            ("COMPLETED", None) => (Code::Pass, String::new()),
            _ => (Code::Unresolved, "unresolved test result\n".to_owned()),
        }
    }
}

pub fn run(
    executor: &Executor,
    test: &Test,
    program: &GoogleTestProgram,
    worker: &Worker,
) -> TestResult {
    let marks = executor.marks(test);
    let is_xfail = marks.xfail && !marks.xfail_not;
    let mut result = match &program.fault {
        Some(fault) => TestResult::new(Code::Fail, fault.as_str()),
        None if executor.settings.no_execute => TestResult::new(Code::Pass, ""),
        None => run_shard(executor, test, program, worker, is_xfail).unwrap_or_else(|error| {
            TestResult::new(
                Code::Unresolved,
                format!("{}: error: {}", program.path.display(), text::cause(&error)),
            )
        }),
    };
    if is_xfail {
        result.code = result.code.expecting_failure();
    }
    result
}

fn run_shard(
    executor: &Executor,
    test: &Test,
    program: &GoogleTestProgram,
    worker: &Worker,
    is_xfail: bool,
) -> std::io::Result<TestResult> {
    let folder = executor.scratch.job_folder()?;
    let report_file = folder.path().join("report.json");
    let shuffles = executor.settings.order == "random";
    let mut variables = vec![
        ("GTEST_OUTPUT", format!("json:{}", text::from_os(&report_file))),
        ("GTEST_SHUFFLE", u8::from(shuffles).to_string()),
    ];
    if let Some(shard) = program.shard {
        let given_or =
            |name, own: usize| (name, std::env::var(name).unwrap_or_else(|_| own.to_string()));
        variables.extend([
            given_or("GTEST_TOTAL_SHARDS", shard.count),
            given_or("GTEST_SHARD_INDEX", shard.number - 1),
        ]);
    }
    let mut environment = executor.environment(test);
    environment.extend(variables.iter().map(|(name, value)| ((*name).to_owned(), value.clone())));
    let args = [
        executor.settings.valgrind.as_ref().map(Valgrind::command).unwrap_or_default(),
        program.command.clone(),
    ]
    .concat();
    let found = paths::which_in(&args[0], &environment).unwrap_or_else(|| text::to_path(&args[0]));

    let (timeout, start) = (executor.timeout(test), SystemTime::now());
    worker.set_time_limit(timeout);
    let mut printed = Capture::new(OUTPUT_LIMIT);
    let command = os::Command {
        program: &found,
        args: &args,
        environment: &environment,
        folder: Path::new("."),
    };
    let status = os::run_to_end(&worker.tree, &command, &mut printed, None)?.status;
    let printed = printed.text();

    let report = std::fs::read(&report_file)
        .ok()
        .map(|json| serde_json::from_str::<Report>(&String::from_utf8_lossy(&json)));
    let seed =
        report.as_ref().and_then(|report| report.as_ref().ok()?.random_seed).filter(|_| shuffles);
    variables.extend(seed.map(|seed| ("GTEST_RANDOM_SEED", seed.to_string())));
    let command = args.join(" ");
    let assignments: String =
        variables.iter().map(|(name, value)| format!("{name}={value} ")).collect();
    let of_shard = |code, text| {
        TestResult::new(code, ProgramRun { is_shard: true, command: assignments + &command, text })
    };
    let everything = format!("\n{printed}\n--\nexit: {status}\n--\n");
    let report = match report {
        _ if worker.tree.is_cancelled() => {
            return Ok(of_shard(
                Code::Timeout,
                format!("{everything}Reached timeout of {timeout} seconds"),
            ));
        }
        None => {
            let cause = format!("shard JSON output does not exist: {}", report_file.display());
            return Ok(of_shard(Code::Fail, everything + &cause));
        }
        Some(Err(error)) => {
            return Ok(of_shard(
                Code::Unresolved,
                format!("{everything}unreadable shard JSON: {error}"),
            ));
        }
        Some(Ok(report)) => report,
    };

    let (mut cases, mut failures) = (Vec::new(), String::new());
    let mut span = Span { start, seconds: 0.0, worker: worker.number };
    for group in &report.testsuites {
        for case in group.testsuite.iter().filter(|case| case.result != "SUPPRESSED") {
            let name = format!("{}.{}", group.name, case.name);
            let (code, text) = case.verdict();
            let mut output = Output::default();
            if code.is_failure() {
                let command = format!("{command} --gtest_filter={name}");
                let run = |text| ProgramRun { is_shard: false, command: command.clone(), text };
                failures += &run(printed_by(&name, &printed) + &text).to_string();
                failures.extend((code == Code::Fail).then_some('\n'));
                output = run(text).into();
            }
            span.start += Duration::try_from_secs_f64(span.seconds).unwrap_or_default();
            span.seconds = case.time.trim_end_matches('s').parse().unwrap_or(0.0);
            let code = if is_xfail && code == Code::Fail { Code::Xfail } else { code };
            cases.push(CaseResult {
                group: group.name.clone(),
                name: case.name.clone(),
                result: TestResult { span: Some(span), ..TestResult::new(code, output) },
            });
        }
    }
    let result = match status {
        0 => TestResult::new(Code::Pass, ""),
        _ if failures.is_empty() => of_shard(Code::Fail, format!("\n{everything}")),
        _ => of_shard(Code::Fail, format!("\n{failures}")),
    };
    Ok(TestResult { cases: Some(cases), ..result })
}

/// What the program printed while the test `name` ran.
fn printed_by(name: &str, printed: &str) -> String {
    let (first, last) = (format!("[ RUN      ] {name}"), format!("[  FAILED  ] {name}"));
    let own: Vec<&str> = printed
        .lines()
        .skip_while(|line| *line != first)
        .skip(1)
        .take_while(|line| !line.starts_with(&last))
        .collect();
    if own.is_empty() { String::new() } else { own.join("\n") + "\n\n" }
}
