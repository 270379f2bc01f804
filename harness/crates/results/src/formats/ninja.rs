//! Reads the `FAILED:` blocks in what ninja printed.

use std::io::BufRead;

use system::capture::Capture;

use super::lines::{next_line, plain_text};
use super::problem::Problem;
use super::report::{Report, ReportedTest, TestRunner};
use crate::code::TestCode;
use crate::id::TestId;

const MAX_BLOCK: usize = 1 << 20;

pub(super) fn read<T: From<ReportedTest>>(
    reader: &mut dyn BufRead,
    report: &mut Report<T>,
) -> Result<(), Problem> {
    let (mut bytes, mut block) = (Vec::new(), None::<Capture>);
    let (mut is_ninja, mut after_stop) = (false, false);
    while next_line(reader, &mut bytes)? {
        let line = String::from_utf8_lossy(&bytes);
        let line = plain_text(&line);
        let starts_block = line.starts_with("FAILED: ");
        if starts_block || line.starts_with("ninja: ") || is_progress(&line) {
            is_ninja = true;
            report.tests.extend(block.take().map(|block| failed_step(&block.text()).into()));
        }
        if line.starts_with("ninja: error: ")
            || line.starts_with("ninja: fatal: ")
            || line.contains("stopped: interrupted")
        {
            let message = line.trim_end().trim_end_matches('.');
            report.problems.push(Problem::BuildStopped(message.to_owned()));
        }
        // After a stop, the block repeats the failure that a nested build has just reported.
        if starts_block && !after_stop {
            block = Some(Capture::new(MAX_BLOCK));
        }
        if let Some(block) = &mut block {
            block.push(line.as_bytes());
        }
        after_stop = line.starts_with("ninja: build stopped:");
    }
    report.tests.extend(block.map(|block| failed_step(&block.text()).into()));
    if is_ninja { Ok(()) } else { Err(Problem::UnknownFormat) }
}

/// Such as `[12/345] Building`.
fn is_progress(line: &str) -> bool {
    let counts = line
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .map_or("", |(counts, _)| counts);
    counts.contains('/')
        && counts.bytes().all(|byte| byte.is_ascii_digit() || b"/ %".contains(&byte))
}

fn failed_step(block: &str) -> ReportedTest {
    let mut lines = block.lines();
    let targets =
        lines.next().and_then(|line| line.strip_prefix("FAILED: ")).unwrap_or_default().trim();
    let targets = targets
        .strip_prefix("[code=")
        .and_then(|rest| rest.split_once("] "))
        .map_or(targets, |(_, rest)| rest);
    let target = targets.split(' ').next().unwrap_or_default();
    let is_lit = |word: &str| {
        let program = word.trim_matches('"').rsplit(['/', '\\']).next().unwrap_or_default();
        ["llvm-lit", "lit", "rlit"]
            .contains(&program.trim_end_matches(".py").trim_end_matches(".exe"))
    };
    let runs_lit = lines.next().is_some_and(|command| command.split(' ').any(is_lit));
    let mut step = ReportedTest::new(TestId::parse(target), TestCode::Fail, 0.0).with_output(block);
    step.source.runner = TestRunner::Ninja { runs_lit };
    step
}
