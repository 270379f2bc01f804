//! The GoogleTest format: runs one shard of a program, and reads its report test by test.

use std::path::Path;
use std::time::{Duration, SystemTime};

use results::{CaseResult, Output, ProgramRun, Span, TestCode, TestResult};
use serde::Deserialize;
use suite::discovery::Test;
use suite::plan::TestPlan;
use suite::script::located;
use system::capture::Capture;
use system::{os, paths, text};

use super::Executor;
use crate::gpu::CommandSetup;
use crate::worker::Worker;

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
    fn verdict(&self) -> (TestCode, String) {
        match (self.result.as_str(), &self.failures) {
            ("SKIPPED", _) => (TestCode::Skipped, String::new()),
            (_, Some(failures)) => (
                TestCode::Fail,
                failures.iter().map(|entry| format!("{}\n", entry.failure)).collect(),
            ),
            ("COMPLETED", None) => (TestCode::Pass, String::new()),
            _ => (TestCode::Unresolved, "unresolved test result\n".to_owned()),
        }
    }
}

/// Runs a plan's `Commands::GoogleTest`. XFAIL is left to the caller, but for the cases.
pub fn run(
    executor: &Executor,
    test: &Test,
    plan: &TestPlan<'_>,
    args: &[String],
    variables: &[(&str, String)],
    setup: &CommandSetup,
    worker: &Worker,
) -> TestResult {
    run_shard(executor, plan, args, variables, setup, worker).unwrap_or_else(|error| {
        TestResult::new(TestCode::Unresolved, located(&test.file(), None, text::cause(&error)))
    })
}

fn run_shard(
    executor: &Executor,
    plan: &TestPlan<'_>,
    args: &[String],
    variables: &[(&str, String)],
    setup: &CommandSetup,
    worker: &Worker,
) -> std::io::Result<TestResult> {
    let folder = executor.scratch.job_folder()?;
    let report_file = folder.path().join("report.json");
    let shuffles = executor.settings.command_line.order == "random";
    let output = format!("json:{}", text::from_os(&report_file));
    let mut environment = executor.environment(plan);
    environment.extend(setup.variables.clone());
    environment.insert("GTEST_OUTPUT".to_owned(), output.clone());
    let mut variables = [&[("GTEST_OUTPUT", output)], variables].concat();
    let find =
        |name| paths::find_program(name, &environment).unwrap_or_else(|| text::to_path(name));
    let found = find(setup.prefix.first().unwrap_or(&args[0]));

    let (timeout, start) = (plan.timeout, SystemTime::now());
    worker.set_time_limit(timeout);
    let mut printed = Capture::new(OUTPUT_LIMIT);
    let command = os::ProcessSpec {
        program: &found,
        args: &[&setup.prefix, args].concat(),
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
                TestCode::Timeout,
                format!("{everything}Reached timeout of {timeout} seconds"),
            ));
        }
        None => {
            let cause = format!("shard JSON output does not exist: {}", report_file.display());
            return Ok(of_shard(TestCode::Fail, everything + &cause));
        }
        Some(Err(error)) => {
            return Ok(of_shard(
                TestCode::Unresolved,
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
                failures.extend((code == TestCode::Fail).then_some('\n'));
                output = run(text).into();
            }
            span.start += Duration::try_from_secs_f64(span.seconds).unwrap_or_default();
            span.seconds = case.time.trim_end_matches('s').parse().unwrap_or(0.0);
            let code =
                if plan.expects_failure && code == TestCode::Fail { TestCode::Xfail } else { code };
            cases.push(CaseResult {
                group: group.name.clone(),
                name: case.name.clone(),
                result: TestResult { span: Some(span), ..TestResult::new(code, output) },
            });
        }
    }
    let result = match status {
        0 => TestResult::new(TestCode::Pass, ""),
        _ if failures.is_empty() => of_shard(TestCode::Fail, format!("\n{everything}")),
        _ => of_shard(TestCode::Fail, format!("\n{failures}")),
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
