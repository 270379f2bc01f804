//! Takes out of a failure's text what differs between two runs of one failure.
//!
//! Whatever is taken out can hide a new failure, so each rule is narrow and all else counts.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::numbers::{without_addresses, without_times_and_ids};
use super::paths::Folders;
use super::patterns::{regex, replace};

/// A larger step is compared byte for byte.
const MAX_NORMALIZED: usize = 2 << 20;

/// `text` is a failing step as lit shows it, or output of any other kind.
pub fn normalize(text: &str, folders: &Folders) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:# \| )?[ \t]*[\^~][\^~ ]*$"));
    static DUMP_MARKS: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:# \| )?[a-z-]+:[a-z0-9']+ "));
    static COLUMN: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(:[0-9]+):[0-9]+(: (?:note|error|warning|remark): )"));
    if text.len() > MAX_NORMALIZED {
        return text.to_owned();
    }
    let mismatch = Mismatch::of(text);
    let mut lines: Vec<Cow<'_, str>> = Vec::new();
    let (mut in_dump, mut has_changed) = (false, false);
    for line in text.lines() {
        match line.strip_prefix("# | ").unwrap_or(line) {
            "<<<<<<" => in_dump = true,
            ">>>>>>" => in_dump = false,
            _ => {}
        }
        // How far FileCheck underlines its input depends on the length of the paths in it.
        if in_dump && DUMP_MARKS.is_match(line) {
            let words = line.split([' ', '~']).filter(|word| !word.is_empty());
            lines.push(words.collect::<Vec<_>>().join(" ").into());
        } else if has_changed && MARKS.is_match(line) {
            // So does a column in a quoted line that had a path.
            if let [.., heading, _] = &mut lines[..] {
                *heading = COLUMN.replace(heading, "$1$2").into_owned().into();
            }
            has_changed = false;
        } else {
            let normal = normalize_line(line, folders);
            has_changed = normal != line;
            lines.push(if in_dump { mismatch.without_other_numbers(normal) } else { normal });
        }
    }
    lines.join("\n")
}

fn normalize_line<'a>(line: &'a str, folders: &Folders) -> Cow<'a, str> {
    let mut line = if line.contains(['/', '\\']) { folders.normalize(line) } else { line.into() };
    if line.contains("0x") {
        line = without_addresses(line);
    }
    if line.bytes().any(|byte| byte.is_ascii_digit()) { without_times_and_ids(line) } else { line }
}

/// The lines of FileCheck's input that a failure is about.
struct Mismatch {
    cited: BTreeSet<usize>,
    /// Any line from here on may be the one that a directive was meant to match.
    searched_from: usize,
}

impl Mismatch {
    fn of(step: &str) -> Self {
        let mut mismatch = Self { cited: BTreeSet::new(), searched_from: usize::MAX };
        let notes = step.contains(": note: ").then(|| step.lines()).into_iter().flatten();
        for (place, note) in notes.filter_map(|line| line.split_once(": note: ")) {
            let Some(line) = place.rsplit(':').nth(1).and_then(|line| line.parse().ok()) else {
                continue;
            };
            mismatch.cited.insert(line);
            if note == "scanning from here" {
                mismatch.searched_from = mismatch.searched_from.min(line);
            }
        }
        mismatch
    }

    /// For a line of the dump. One that is only context keeps its words, while its sizes and
    /// offsets move with the length of the paths that the tool has written.
    fn without_other_numbers<'a>(&self, line: Cow<'a, str>) -> Cow<'a, str> {
        static NUMBER: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?-u:\b)(?:0x[0-9a-fA-F]+|[0-9]+)(?-u:\b)"));
        let label = line.trim_start_matches("# | ").split_once(": ").map(|(label, _)| label.trim());
        match label.and_then(|label| label.parse().ok()) {
            Some(at)
                if at < self.searched_from
                    && !self.cited.is_empty()
                    && !self.cited.contains(&at) =>
            {
                replace(line, &NUMBER, "<number>")
            }
            _ => line,
        }
    }
}
