//! Picks the lines of a failed command's output that say the most.

use results::crash::{Crash, Frame};
use system::{os, paths, text};

/// How many lines are shown from each end.
const HEAD: usize = 12;
const TAIL: usize = 4;
/// How many frames of a stack are shown.
const FRAMES: usize = 8;
/// LLVM prints these with every crash.
const BOILERPLATE: [&str; 3] =
    ["PLEASE submit a bug report", "Stack dump", "0.\tProgram arguments: "];
const SYMBOLIZER: &str = "llvm-symbolizer";

/// A line of the short form of an output.
#[derive(Debug, PartialEq, Eq)]
pub enum OutputLine<'a> {
    Text(&'a str),
    Frame {
        number: usize,
        function: String,
        place: &'a str,
    },
    /// So many lines are left out here.
    Gap(usize),
}

/// Both ends of `output`. Of a crash's stack, that has the frames from where the program went wrong.
pub fn telling_lines(output: &str) -> Vec<OutputLine<'_>> {
    let mut lines: Vec<&str> = output.trim_end().lines().collect();
    let Crash { message, frames, .. } = Crash::read(output).unwrap_or_default();
    let Some(first) = frames.first() else { return both_ends(&lines, HEAD, TAIL) };
    lines.retain(|line| !BOILERPLATE.iter().any(|start| line.starts_with(start)));
    let frame_at = |number| {
        lines.iter().position(|line| Frame::parse(line).is_some_and(|it| it.number == number))
    };
    let start = frame_at(0).unwrap_or(0);
    let shown = &frames[..frames.len().min(FRAMES)];
    let end = frame_at(first.number + frames.len() - 1).map_or(start, |last| last + 1);
    // The message comes last before the stack, after whatever the program had to say until then.
    let mut telling = both_ends(&lines[..start], TAIL, HEAD);
    for frame @ &Frame { number, function, place, .. } in shown {
        let has_reported = frame == first && message.is_some() && function.is_empty();
        let found = has_reported.then(|| function_ending_at(frame)).flatten();
        let function = found.unwrap_or_else(|| function.to_owned());
        telling.push(OutputLine::Frame { number, function, place });
    }
    telling.extend((frames.len() > FRAMES).then(|| OutputLine::Gap(frames.len() - FRAMES)));
    telling.extend(both_ends(&lines[end..], TAIL, TAIL));
    telling
}

/// A call that never returns is often a function's last instruction. LLVM looks up the address after
/// it, and so has no name for the very function that failed.
fn function_ending_at(frame: &Frame<'_>) -> Option<String> {
    let (name, offset) = frame.place.rsplit_once("+0x")?;
    let call = u64::from_str_radix(offset, 16).ok()?.checked_sub(1)?;
    let folder = text::to_path(frame.folder);
    let file = Some(text::join(&folder, name)).filter(|it| it.is_absolute() && it.is_file())?;
    let beside = paths::program_at(&folder.join("../bin").join(SYMBOLIZER));
    let mut command = os::std_command(beside.or_else(|| paths::which_on_own_path(SYMBOLIZER))?);
    command.args(["--no-debuginfod", "--obj"]).arg(file).arg(format!("{call:#x}"));
    let printed = String::from_utf8(command.output().ok()?.stdout).ok()?;
    printed.lines().next().filter(|&line| line != "??").map(str::to_owned)
}

fn both_ends<'a>(lines: &[&'a str], head: usize, tail: usize) -> Vec<OutputLine<'a>> {
    let mut kept: Vec<_> = lines.iter().copied().map(OutputLine::Text).collect();
    if let left_out @ 2.. = lines.len().saturating_sub(head + tail) {
        kept.splice(head..head + left_out, [OutputLine::Gap(left_out)]);
    }
    kept
}
