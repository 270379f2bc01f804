//! The cause of a failure, from what a program printed.

use std::collections::BTreeSet;

use super::edit::Edit;
use super::tokens::{shape, tokens, without_digits};
use super::{Cause, code};
use crate::crash::{Crash, Frame, signal_name, without_parameters};

/// The first line with one of these gives the cause, unless there was a crash.
const ERROR_MARKS: [&str; 3] = ["error: ", "Error: ", "command not found"];
/// FileCheck says this of any failure before it.
const NO_INPUT: &str = "' is empty.";
const NOT_FOUND: &str = ": expected string not found in input";
const INTENDED: &str = ": note: possible intended match here";
/// How many frames tell apart the crashes that have no message.
const TELLING_FRAMES: usize = 2;

/// `status` is that of `program`, which printed `output`.
pub(super) fn of_crash(output: &str, program: &str, status: i32) -> Option<Cause> {
    let crash = Crash::read(output).or((status < 0).then(Crash::default))?;
    let names = || crash.frames.iter().map(Frame::name);
    let Some(message) = crash.message else {
        let what = if status < 0 { signal_name(status) } else { "a crash".to_owned() };
        let named = crash.frames.iter().find(|frame| !frame.function.is_empty());
        let place = named.or(crash.frames.first()).map_or(program, Frame::name);
        let top = Vec::from_iter(names().take(TELLING_FRAMES)).join(" ");
        return Some(Cause::new(format!("crash {top} {place}"), format!("{what} in {place}")));
    };
    if ["LLVM ERROR: ", "error in backend: "].iter().any(|mark| message.starts_with(mark)) {
        return Some(Cause::new(message_shape(message), message));
    } else if !message.starts_with("Assertion `") {
        // These name their own place in the compiler's source.
        let words = message.split(' ').map(|word| word.rsplit(['/', '\\']).next().unwrap_or(word));
        let key =
            words.map(|word| if word.contains(':') { word.into() } else { without_digits(word) });
        return Some(Cause::new(Vec::from_iter(key).join(" "), message));
    }
    // The C library writes `program: file:line: function: `.
    let function = crash.place.trim_end_matches([':', ' ']).rsplit(": ").next();
    let function = function.filter(|function| function.contains('(')).map(without_parameters);
    let function = function.and_then(|function| function.rsplit([' ', '*', '&']).next());
    // An assertion in a header, such as that of a cast, is its caller's fault.
    let caller = crash.frames.iter().find(|frame| !frame.place.contains(".h:")).map(Frame::name);
    Some(match caller.filter(|_| crash.place.contains(".h:")).or(function) {
        Some(function) => {
            let title = format!("{} in {function}", message.trim_end_matches('.'));
            Cause::new(title.clone(), title)
        }
        None => Cause::new(message, message),
    })
}

/// Of a FileCheck whose work rlit has not seen, but which names the line that it suspects.
fn of_intended_match(output: &str) -> Option<Cause> {
    let mut lines = output.lines().skip_while(|line| !line.contains(ERROR_MARKS[0]));
    lines.next().filter(|line| line.ends_with(NOT_FOUND))?;
    // The message quotes the directive, and has a caret below its pattern.
    let (directive, caret) = (lines.next()?, lines.next()?);
    let pattern = directive.get(caret.find('^')?..)?;
    let mut notes = lines.take_while(|line| !line.contains(ERROR_MARKS[0]));
    notes.find(|line| line.ends_with(INTENDED))?;
    // Its own caret is often in the middle of a word.
    Some(Edit::of_pattern(pattern, notes.next()?)?.cause())
}

/// Of a program whose complaint does not call itself an error.
pub(super) fn of_complaint(stderr: &str) -> Option<Cause> {
    let line = stderr.lines().map(str::trim).find(|line| !line.is_empty())?;
    // A heading is the same whatever stands below it.
    (!line.ends_with(':')).then(|| Cause::new(message_shape(line), line))
}

/// Of the first change that `diff` has printed, in the unified format or the context format.
pub(super) fn of_diff(output: &str) -> Option<Cause> {
    let is_heading = |line: &&str| ["--- ", "+++ ", "*** "].iter().any(|it| line.starts_with(it));
    let (mut old, mut new, mut is_second_half) = (None, None, false);
    for line in output.lines().skip_while(is_heading) {
        match line.split_at_checked(1) {
            _ if line.starts_with("--- ") && line.ends_with(" ----") => is_second_half = true,
            Some(("@" | "*", _)) if old.or(new).is_some() => break,
            Some(("+", text)) => new = new.or(Some(text)),
            Some(("!", text)) if is_second_half => new = new.or(Some(text)),
            Some(("-" | "!", text)) => old = old.or(Some(text)),
            _ => {}
        }
    }
    match (old, new) {
        (Some(old), Some(new)) => Some(Cause::of_edit(old, new)),
        _ => old.map(Cause::of_lost_line).or(new.map(Cause::of_new_line)),
    }
}

/// None if `output` has no line that looks like an error.
pub(super) fn of_error(output: &str) -> Option<Cause> {
    if let Some(cause) = of_unmet_expectations(output).or_else(|| of_intended_match(output)) {
        return Some(cause);
    }
    let mut lines = output.lines().map(str::trim).filter(|line| !line.ends_with(NO_INPUT));
    let line = lines.find(|line| ERROR_MARKS.iter().any(|mark| line.contains(mark)))?;
    // What comes before this mark is a place, which differs from test to test.
    let message = &line[line.find(ERROR_MARKS[0]).unwrap_or(0)..];
    // These say what kind of failure it is, and leave the particulars to the next line.
    let is_vague = [":", " in input", " previous match"].iter().any(|end| line.ends_with(end));
    Some(match lines.next().filter(|_| is_vague) {
        Some(next) => {
            let key = format!("{}\n{}", message_shape(message), shape(&tokens(next)));
            Cause::new(key, format!("{message} {next}"))
        }
        None if line.ends_with(ERROR_MARKS[2]) => Cause::new(message, message),
        None => Cause::new(message_shape(message), message),
    })
}

/// Of clang's `-verify`, and of `%test_errors`. Each test quotes its own part of the diagnostic that it expects, so those
/// that came count, if any did.
fn of_unmet_expectations(output: &str) -> Option<Cause> {
    let (mut seen, mut missing, mut were_seen) = (Vec::new(), Vec::new(), None);
    for line in output.lines().map(str::trim_end) {
        if line.ends_with(" diagnostics seen but not expected:") {
            were_seen = Some(true);
        } else if line.ends_with(" diagnostics expected but not seen:") {
            were_seen = Some(false);
        } else if output.starts_with("Diagnostics differ (") {
            seen.extend(line.strip_prefix("+ "));
            missing.extend(line.strip_prefix("- "));
        } else if let Some((were_seen, entry)) = were_seen.zip(line.strip_prefix("  ")) {
            let message = entry.split_once(": ").map(|(_, message)| message);
            if were_seen { &mut seen } else { &mut missing }.extend(message);
        }
    }
    let (what, messages) = if seen.is_empty() { ("missing", missing) } else { ("new", seen) };
    let shapes = BTreeSet::from_iter(messages.iter().map(|message| message_shape(message)));
    let mut title = format!("a {what} diagnostic: {}", code(messages.first()?));
    title.extend((shapes.len() > 1).then(|| format!(", and {} more", shapes.len() - 1)));
    Some(Cause::new(format!("{what} {}", Vec::from_iter(shapes).join("\n")), title))
}

/// Without the paths, the numbers and the quoted names. A quoted flag stays.
fn message_shape(message: &str) -> String {
    let (mut kept, mut rest) = (String::new(), message);
    while let Some((before, quoted, after)) = first_quoted(rest) {
        kept.extend([before, if quoted.starts_with('-') { quoted } else { "'" }]);
        rest = after;
    }
    kept += rest;
    // A type's other name comes and goes with the type.
    let kept = kept.replace(" (aka ')", "");
    let words = kept.split_whitespace().map(|word| match word {
        _ if word.contains(['/', '\\']) => "/".to_owned(),
        _ if word.starts_with('-') => word.to_owned(),
        _ => shape(&tokens(word)),
    });
    Vec::from_iter(words).join(" ")
}

/// The text before, in and after the first pair of quotes. An apostrophe opens none.
fn first_quoted(text: &str) -> Option<(&str, &str, &str)> {
    let opens = |(at, _): &(usize, &str)| !text[..*at].ends_with(char::is_alphanumeric);
    let (start, _) = text.match_indices('\'').find(opens)?;
    let (quoted, after) = text[start + 1..].split_once('\'')?;
    Some((&text[..start], quoted, after))
}
