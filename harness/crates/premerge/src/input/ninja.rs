//! Finds the `FAILED:` blocks in what ninja printed.

use std::io::{self, BufRead, Write};

use system::capture::Capture;

use super::reproduce::command;
use super::{Part, next_line};
use crate::log;
use crate::model::{Case, Failure, Outcome};
use crate::signature::Places;

const MAX_BLOCK: usize = 1 << 20;

pub fn read(reader: &mut dyn BufRead, part: &mut Part) -> io::Result<()> {
    let (mut bytes, mut block) = (Vec::new(), None::<Capture>);
    let (mut is_ninja, mut after_stop) = (false, false);
    while next_line(reader, &mut bytes)? {
        let line = String::from_utf8_lossy(&bytes);
        let line = log::plain(&line);
        let (starts_block, is_own) = (line.starts_with("FAILED: "), line.starts_with("ninja: "));
        if starts_block || is_own || is_progress(&line) {
            is_ninja = true;
            block.take().inspect(|block| add(&block.text(), part));
        }
        if line.starts_with("ninja: error: ")
            || line.starts_with("ninja: fatal: ")
            || line.contains("stopped: interrupted")
        {
            part.problems.push(line.trim_end().trim_end_matches('.').to_owned());
        }
        // A nested build has just reported this failure.
        if starts_block && !after_stop {
            block = Some(Capture::new(MAX_BLOCK));
        }
        block.as_mut().map_or(Ok(()), |block| block.write_all(line.as_bytes()))?;
        after_stop = line.starts_with("ninja: build stopped:");
    }
    block.inspect(|block| add(&block.text(), part));
    match is_ninja {
        true => Ok(()),
        false => Err(io::Error::other("not rlit's results, JUnit XML, lit's JSON or a ninja log")),
    }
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

fn add(block: &str, part: &mut Part) {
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
    let runs_tests = lines.next().is_some_and(|command| command.split(' ').any(is_lit));

    let mut failure = Failure::new(target, "FAILED", block, &Places::default());
    failure.reproduce = Some(command(["ninja", target]));
    let case = Case::new(target.to_owned(), Outcome::Failed(Box::new(failure)), 0.0);
    if runs_tests { &mut part.test_steps } else { &mut part.build_errors }.push(case);
}
