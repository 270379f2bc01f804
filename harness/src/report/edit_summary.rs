//! The list that ends an update: each kind of edit once, with an example and its files.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use authoring::update::summary::{self, EditGroup};
use results::{Repair, cause};
use runner::events::Record;
use system::paths;
use system::text::counted;

use super::causes::wrapped;
use super::repair::change;
use super::screen::{Screen, harmless, style};
use super::test_lines::heading;

/// The rarer kinds are counted, and their files named.
const MAX_KINDS: usize = 20;
/// Of a kind that has been shown.
const MAX_FILES: usize = 12;

/// Empty unless several lines are edited.
pub fn render(records: &[Record], screen: Screen) -> String {
    let mut title = "Kinds of Edit";
    let mut edits = Vec::new();
    for repair in records.iter().filter_map(|record| record.result.repair.as_deref()) {
        match repair {
            Repair::Made(update) => edits.extend(&update.edits),
            Repair::Proposed(update) => {
                edits.extend(&update.edits);
                title = "Kinds of Proposed Edit";
            }
            Repair::Refused { .. } => {}
        }
    }
    edits.sort_by_key(|edit| &edit.file);
    let groups = summary::by_cause(edits.iter().copied());
    // Otherwise the diff says it all, and in fewer lines.
    if edits.len() < 2 && groups.iter().all(|group| group.edits.len() < 2) {
        return String::new();
    }
    let (shown, rest) = groups.split_at(groups.len().min(MAX_KINDS));
    let mut text = heading(title, groups.len());
    text.extend(shown.iter().map(|group| kind(group, screen)));
    if !rest.is_empty() {
        let files: BTreeSet<_> = rest.iter().flat_map(|group| &group.files).collect();
        let count = counted(rest.iter().map(|group| group.edits.len()).sum(), "edit");
        let title = format!("{count} of {}; see the diffs", counted(rest.len(), "rarer kind"));
        _ = writeln!(text, "{}", screen.paint(style::BOLD, &title));
        text += &wrapped("Files:", files.into_iter().map(|file| name(file)), screen);
    }
    text
}

fn kind(EditGroup { edits, files }: &EditGroup<'_>, screen: Screen) -> String {
    let (count, example) = (counted(edits.len(), "edit"), &edits[0]);
    let title = cause::group_title(edits.iter().map(|edit| &edit.cause));
    let title = format!("{count} in {}: {}", counted(files.len(), "file"), harmless(&title));
    let place = format!("{}:{}:", name(example.file), example.line);
    let mut text =
        format!("{}\n  {}\n", screen.paint(style::BOLD, &title), screen.paint(style::NOTE, &place));
    let [old, new] =
        [&example.old, &example.new].map(|line| Vec::from_iter(line.as_deref().map(harmless)));
    text.extend(change(&old, &new, screen).lines().map(|line| format!("    {line}\n")));
    let others = files.iter().skip(1).take(MAX_FILES).map(|file| name(file));
    let more = files.len().checked_sub(1 + MAX_FILES).filter(|&more| more > 0);
    let others = others.chain(more.map(|more| format!("and {more} more")));
    text + &if files.len() > 1 { wrapped("Also:", others, screen) } else { "\n".to_owned() }
}

fn name(file: &Path) -> String {
    harmless(&paths::shown(file))
}
