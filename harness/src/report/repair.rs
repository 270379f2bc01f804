//! Shows the edits to a test as a unified diff, or says why there are none.

use std::fmt::Write;

use authoring::explain::Marked;
use authoring::update::summary::LineDiff;
use results::{FileEdit, Repair};
use similar::DiffTag;
use system::paths;

use super::screen::{Screen, harmless, style};

const CONTEXT: usize = 1;

pub fn render(repair: &Repair, screen: Screen) -> String {
    let (title, remarks, edits) = match repair {
        Repair::Made(update) => {
            ("Updated, and passed when run again:", &update.remarks, &update.edits[..])
        }
        Repair::Proposed(update) => {
            ("--update-tests would make these edits:", &update.remarks, &update.edits[..])
        }
        Repair::Refused { remarks, .. } => ("Not updated:", remarks, &[][..]),
    };
    let mut text: String =
        remarks.iter().map(|remark| format!("  {}\n", message(remark))).collect();
    _ = write!(text, "  {}", screen.paint(style::BOLD, title));
    if let Repair::Refused { reason, .. } = repair {
        _ = write!(text, " {}", message(reason));
    }
    text.push('\n');
    text.extend(edits.iter().map(|edit| diff(edit, screen)));
    text
}

/// The lines after the first are another program's.
fn message(text: &str) -> String {
    text.lines().map(harmless).collect::<Vec<_>>().join("\n  | ")
}

fn diff(edit: &FileEdit, screen: Screen) -> String {
    let LineDiff { old, new, changes } = LineDiff::of(edit);
    let [old, new]: [Vec<_>; 2] =
        [old, new].map(|lines| lines.iter().map(|line| harmless(line)).collect());
    let name = harmless(&paths::shown(&edit.file));
    let mut diff = format!("--- {name}\n+++ {name}\n");
    for hunk in similar::group_diff_ops(changes, CONTEXT) {
        let Some((first, last)) = hunk.first().zip(hunk.last()) else { continue };
        let [from, to] =
            [(first.old_range(), last.old_range()), (first.new_range(), last.new_range())]
                .map(|(first, last)| format!("{},{}", first.start + 1, last.end - first.start));
        _ = writeln!(diff, "{}", screen.paint(style::NOTE, &format!("@@ -{from} +{to} @@")));
        for (tag, removed, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            match tag {
                DiffTag::Equal => diff.extend(old[removed].iter().map(|line| format!(" {line}\n"))),
                _ => diff += &change(&old[removed], &new[added], screen),
            }
        }
    }
    diff
}

pub(super) fn change(removed: &[String], added: &[String], screen: Screen) -> String {
    let (removed, added): (Vec<_>, Vec<_>) = if removed.len() == added.len() {
        removed.iter().zip(added).map(|(old, new)| Marked::pair(old, new).into()).unzip()
    } else {
        [removed, added].map(|lines| lines.iter().map(|line| Marked::plain(line)).collect()).into()
    };
    let side = |sign, lines: Vec<Marked>, styles: [anstyle::Style; 2]| -> String {
        let sign = screen.paint(styles[0], sign);
        lines
            .iter()
            .map(|line| format!("{sign}{}\n", screen.paint_marked(line, 0, usize::MAX, styles)))
            .collect()
    };
    side("-", removed, [style::REMOVED, style::REMOVED_WORD])
        + &side("+", added, [style::ADDED, style::ADDED_WORD])
}
