//! Finds the parts of a failure's log that matter, and shortens the rest.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::model::Location;

const STDOUT: &str = "\nCommand Output (stdout):\n--\n";
const STDERR: &str = "\nCommand Output (stderr):\n--\n";
const MAX_CAUSE: usize = 200;
const MAX_COMMAND: usize = 16 << 10;

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

/// Without colours and control characters, and with `\n` for every line end.
pub fn plain(log: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| regex(r"\x1b\[[0-9;]*[mK]"));
    let is_special = |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\t') || byte == 0x7f;
    // Without an early exit, the compiler checks many bytes at once.
    if !log.bytes().fold(false, |found, byte| found | is_special(byte)) {
        return Cow::Borrowed(log);
    }
    let picture = |c: char| match c {
        '\n' | '\t' => c,
        '\r' => '\n',
        '\x7f' => '\u{2421}',
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
        _ => c,
    };
    COLOUR.replace_all(log, "").replace("\r\n", "\n").chars().map(picture).collect()
}

/// The RUN line that failed and what it printed; of any other kind of log, all.
pub struct Step<'a> {
    pub text: Cow<'a, str>,
    pub command: &'a str,
    pub run_line: Option<usize>,
}

impl Step<'_> {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        prefix(self.command, MAX_COMMAND).split([' ', '\t', '"', '\'', '=', '<', '>', '|', ';'])
    }

    pub fn files(&self) -> Vec<String> {
        self.words()
            .filter(|word| word.contains(['/', '\\']))
            .map(|word| word.replace('\\', "/"))
            .collect()
    }
}

pub fn failing_step(log: &str) -> Step<'_> {
    let whole = Step { text: Cow::Borrowed(log), command: "", run_line: None };
    if !log.starts_with("Exit Code: ") {
        return whole;
    }
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    if let Some(stderr) = log.find(STDERR) {
        // The external shell does not say which line printed what on stdout, so all of that counts.
        let Some(label) = log[stderr..].rfind(" # RUN: at line ").map(|at| stderr + at) else {
            return whole;
        };
        let start = log[..label].rfind('\n').map_or(0, |at| at + 1);
        let command = &log[start..label];
        // The commands of a pipeline trace themselves in any order.
        let is_trace = |line: &str| {
            let program = line.strip_prefix("+ ").and_then(|rest| rest.split_whitespace().next());
            program.is_some_and(|program| {
                prefix(command, MAX_COMMAND).contains(program.trim_matches('\''))
            })
        };
        let printed: String =
            log[start..].split_inclusive('\n').filter(|line| !is_trace(line)).collect();
        let run_line = number(&log[label + " # RUN: at line ".len()..]);
        return Step { text: Cow::Owned(log[..stderr].to_owned() + &printed), command, run_line };
    }
    let Some((head, step)) = split_at_last_run_line(log) else { return whole };
    Step {
        command: step.lines().nth(1).unwrap_or_default(),
        run_line: number(&step["# RUN: at line ".len()..]),
        text: Cow::Owned([head, step].concat()),
    }
}

/// The heading of the internal shell's transcript, and its last RUN line.
fn split_at_last_run_line(log: &str) -> Option<(&str, &str)> {
    let head = &log[..log.find(STDOUT)? + STDOUT.len()];
    let step = log.rfind("\n# RUN: at line ")? + 1;
    (step >= head.len()).then(|| (head, &log[step..]))
}

/// The command of a GoogleTest failure.
pub fn script(log: &str) -> Option<String> {
    let script =
        log.strip_prefix("Script:\n--\n").or_else(|| log.strip_prefix("Script(shard):\n--\n"))?;
    let (command, rest) = script.split_once('\n')?;
    let kept = command.split(' ').filter(|word| !word.starts_with("GTEST_OUTPUT="));
    rest.starts_with("--\n").then(|| kept.collect::<Vec<_>>().join(" "))
}

/// What the commands printed, without the internal shell's own lines.
fn printed_lines(step: &str) -> impl Iterator<Item = &str> {
    let is_transcript = step.contains("\n# executed command: ");
    step.lines()
        .filter_map(move |line| if is_transcript { line.strip_prefix("# | ") } else { Some(line) })
}

/// Where FileCheck says that a directive failed, if that is in a file.
pub fn failing_check(step: &str) -> Option<Location> {
    static CHECK: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"^(?:# \| )?(.+?):([0-9]+):[0-9]+: error: (?:[A-Za-z0-9_-]+: |undefined variable)")
    });
    let errors = printed_lines(step).filter(|line| line.contains(": error: "));
    let is_file = |name: &str| !name.starts_with('<') && name != "command line";
    let found = errors.filter_map(|line| CHECK.captures(line)).find(|found| is_file(&found[1]))?;
    Some(Location { file: found[1].to_owned(), line: found[2].parse().ok()? })
}

/// The line of a normalized step that best says what went wrong.
pub fn cause(step: &str) -> Option<String> {
    const CRASHES: [&str; 5] =
        ["Assertion `", "Assertion failed", "UNREACHABLE executed", "LLVM ERROR: ", "SUMMARY: "];
    const ERRORS: [&str; 4] = ["error: ", "Error: ", "command not found", "panicked at "];
    let lines: Vec<&str> = printed_lines(prefix(step, 64 << 10)).collect();
    let find = |marks: &[&'static str]| {
        lines
            .iter()
            .enumerate()
            .find_map(|(at, line)| Some((at, *marks.iter().find(|mark| line.contains(**mark))?)))
    };
    let (at, mark) = find(&CRASHES).or_else(|| find(&ERRORS))?;
    let line = lines[at].trim();
    let from_mark = mark == "error: " || CRASHES.contains(&mark);
    let mut cause = if from_mark { &line[line.find(mark).unwrap_or(0)..] } else { line }.to_owned();
    // These say what kind of failure it is, and leave the particulars to the next line.
    if [":", " in input", " previous match"].iter().any(|end| cause.ends_with(end)) {
        cause.extend(lines.get(at + 1).map(|next| format!(" {}", next.trim())));
    }
    Some(if cause.len() > MAX_CAUSE { format!("{}…", prefix(&cause, MAX_CAUSE)) } else { cause })
}

/// At most `limit` bytes from the start.
pub fn prefix(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// At most `limit` bytes. The RUN lines that passed go first, and then the middle.
pub fn shorten(log: &str, limit: usize) -> String {
    const GAP: &str = "\n[… shortened …]\n";
    if log.len() <= limit {
        return log.to_owned();
    }
    let log = match split_at_last_run_line(log)
        .filter(|(head, step)| head.len() + step.len() < log.len())
    {
        Some((head, step)) => Cow::Owned([head, &GAP[1..], step].concat()),
        None => Cow::Borrowed(log),
    };
    if log.len() <= limit {
        return log.into_owned();
    }
    let Some(room) = limit.checked_sub(GAP.len()) else { return prefix(&log, limit).to_owned() };
    let head = prefix(&log, room - room / 4);
    let tail = &log[log.ceil_char_boundary(log.len() - room / 4)..];
    // Whole lines, unless that would cost most of the room.
    let head =
        head.rfind('\n').filter(|&end| end > head.len() / 2).map_or(head, |end| &head[..end]);
    let tail =
        tail.find('\n').filter(|&end| end < tail.len() / 2).map_or(tail, |end| &tail[end + 1..]);
    [head, GAP, tail].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Failure;
    use crate::signature::Places;

    fn logs() -> impl Strategy<Value = String> {
        let pieces = [
            "Exit Code: 1\n",
            STDOUT,
            STDERR,
            "# RUN: at line 3",
            " # RUN: at line ",
            "\n",
            "é",
            "+ a",
            "/a/b",
        ];
        let more =
            ["x:1:2: error: A: b", "\r", "\x1b[0m", "<<<<<<", "# | ", "^~", "Script:\n--\n", " "];
        prop::collection::vec(prop::sample::select([&pieces[..], &more].concat()), 0..16)
            .prop_map(|all| all.concat())
    }

    proptest! {
        #[test]
        fn a_shortened_log_fits(log in logs(), limit in 0..120_usize) {
            let short = shorten(&log, limit);
            prop_assert!(short.len() <= limit);
            prop_assert_eq!(short == log, log.len() <= limit);
        }

        #[test]
        fn any_change_at_the_end_of_a_log_changes_its_signature(log in logs()) {
            let signature = |end| Failure::new("a", "FAIL", &format!("{log}\nsaw {end}\n"), &Places::default()).signature;
            prop_assert_ne!(signature("1"), signature("2"));
        }
    }
}
