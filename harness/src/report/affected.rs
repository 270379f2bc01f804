//! What `--affected` says before the tests start.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use runner::affected::{Choice, ProgramChange, Reason};
use system::text::{self, counted};

/// More changed programs than this are counted and not named.
const MAX_NAMED: usize = 3;

/// Such as "3 functions of opt and 1 test changed: running 412 of 9,120 tests".
pub fn heading(choice: &Choice) -> String {
    let reasons = || choice.chosen.iter().filter_map(|chosen| chosen.reason.as_ref());
    let count = |wanted: Reason| reasons().filter(|&reason| *reason == wanted).count();
    let mut files: BTreeSet<&String> = reasons().filter_map(changed_file).collect();
    files.retain(|&file| choice.programs.iter().all(|program| program.path != *file));
    let mut changes: Vec<String> = choice.programs.iter().map(program_change).collect();
    if changes.len() > MAX_NAMED {
        changes = vec![counted(changes.len(), "program")];
    }
    changes.extend(match Vec::from_iter(files)[..] {
        [] => None,
        [file] => Some(file_name(file)),
        ref files => Some(counted(files.len(), "file")),
    });
    let [edited, replanned] = [Reason::Edited, Reason::PlanChanged].map(count);
    changes.extend((edited > 0).then(|| counted(edited, "test")));
    changes
        .extend((replanned > 0).then(|| format!("the settings of {}", counted(replanned, "test"))));

    let mut causes = Vec::from_iter(changes.split_last().map(|(last, others)| match others {
        [] => format!("{last} changed"),
        _ => format!("{} and {last} changed", others.join(", ")),
    }));
    if let count @ 1.. = count(Reason::NoRecord) {
        causes.push(format!("no record of {}", counted(count, "test")));
    } else if causes.is_empty() {
        causes.push("nothing changed".to_owned());
    }
    if let count @ 1.. = count(Reason::DidNotPass) {
        causes.push(format!("{} did not pass last time", counted(count, "test")));
    }
    let (running, total) = (reasons().count(), reasons().count() + choice.unaffected.len());
    let noun = if total == 1 { "test" } else { "tests" };
    format!(
        "-- {}: running {} of {} {noun} --\n",
        causes.join("; "),
        grouped(running),
        grouped(total)
    )
}

/// The reason for each test, and the changed functions that none reaches.
pub fn explanation(choice: &Choice) -> String {
    let reasons = choice.chosen.iter().filter_map(|it| Some((it.test.name(), it.reason.as_ref()?)));
    let mut lines: Vec<String> =
        reasons.map(|(name, reason)| format!("{name}: {reason}\n")).collect();
    lines.sort();
    let mut text = lines.concat();
    for ProgramChange { path, unreached, .. } in &choice.programs {
        if !unreached.is_empty() {
            _ = writeln!(text, "Changed in {path}, and reached by no recorded test:");
            unreached.iter().for_each(|name| _ = writeln!(text, "  {name}"));
        }
    }
    text::printable(text)
}

fn changed_file(reason: &Reason) -> Option<&String> {
    match reason {
        Reason::FileChanged(path)
        | Reason::FileAdded(path)
        | Reason::FileRemoved(path)
        | Reason::ProgramChanged { program: path, .. } => Some(path),
        _ => None,
    }
}

fn program_change(&ProgramChange { ref path, functions, data, .. }: &ProgramChange) -> String {
    let parts = match (functions, data) {
        (0, 0) => "only the layout".to_owned(),
        (_, 0) => counted(functions, "function"),
        (0, _) => counted(data, "data object"),
        _ => format!("{} and {}", counted(functions, "function"), counted(data, "data object")),
    };
    format!("{parts} of {}", file_name(path))
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().map_or(path.to_owned(), text::from_os)
}

fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_set_apart() {
        assert_eq!([0, 999, 9_120, 1_000_005].map(grouped), ["0", "999", "9,120", "1,000,005"]);
    }
}
