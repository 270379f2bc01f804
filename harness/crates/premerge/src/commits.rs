//! What advice asks about commits. git answers, and so does the simulation's model of it.

use std::collections::HashSet;

/// A repository, of which any part may be missing. Files are named from its top, and a `to` of
/// None is the working tree.
pub trait Commits {
    /// A commit's full id.
    fn resolve(&self, revision: &str) -> Option<String>;
    fn parents(&self, commit: &str) -> Vec<String>;
    /// `commit`, its first parent, and so on, as far as the clone goes.
    fn first_parents(&self, commit: &str, limit: usize) -> Vec<String>;
    /// Those of `commits` that are here, and all that they contain, with the newest first.
    fn ancestors(&self, commits: &[&str], limit: usize) -> Vec<String>;
    /// The tips of the branches that have the name of a main branch.
    fn main_branches(&self) -> Vec<String>;
    fn merge_base(&self, one: &str, other: &str) -> Option<String>;
    fn changed_files(&self, from: &str, to: Option<&str>) -> Option<Vec<String>>;
    /// None unless the difference in `files` is in lines of text.
    fn patch(&self, from: &str, to: Option<&str>, files: &[&str]) -> Option<Patch>;
    /// `commit`, its first parent, and so on, for as long as their edits are known.
    fn log(&self, commit: &str, limit: usize) -> Vec<LoggedCommit>;
    /// In the working tree.
    fn has_file(&self, path: &str) -> bool;
}

/// A commit, and the files in which it differs from its first parent.
pub struct LoggedCommit {
    pub id: String,
    pub parent: String,
    pub files: Vec<String>,
}

/// The lines that an edit adds and removes, wherever they are.
#[derive(Debug, Default)]
pub struct Patch {
    pub added: HashSet<String>,
    pub removed: HashSet<String>,
}

impl Patch {
    /// From git's unified diff. None if a file is binary, or no line with a word in it changes.
    pub fn parse(diff: &str) -> Option<Self> {
        let (mut patch, mut is_in_hunk) = (Self::default(), false);
        for line in diff.lines() {
            let (lines, text) = match line.split_at_checked(1) {
                Some(("+", text)) if is_in_hunk => (&mut patch.added, text),
                Some(("-", text)) if is_in_hunk => (&mut patch.removed, text),
                _ if line.starts_with("Binary files ") => return None,
                _ => {
                    is_in_hunk = line.starts_with(['@', '\\', ' ']) || line.is_empty();
                    continue;
                }
            };
            // A lone brace is in most patches, and a reland may be formatted anew.
            if text.contains(char::is_alphanumeric) {
                lines.insert(text.split_whitespace().collect());
            }
        }
        (patch.added.len() + patch.removed.len() > 0).then_some(patch)
    }

    /// Whether it puts back a line that `earlier` removed, or removes one that it added.
    pub fn undoes(&self, earlier: &Self) -> bool {
        !(self.added.is_disjoint(&earlier.removed) && self.removed.is_disjoint(&earlier.added))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(hunk: &str) -> Option<Patch> {
        Patch::parse(&format!(
            "diff --git a/f b/f\nindex 1..2\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n{hunk}"
        ))
    }

    #[test]
    fn a_patch_is_undone_by_any_line_with_a_word() {
        let fix = patch("--- race\n\\ No newline at end of file\n+  lock();\n+}\n").unwrap();
        for (hunk, is_undo) in [
            ("-lock ();\n", true),
            ("+-- race\n", true),
            ("+lock();\n", false),
            ("-}\n+other\n", false),
        ] {
            assert_eq!(patch(hunk).unwrap().undoes(&fix), is_undo, "{hunk}");
        }
        assert!(patch("+}\n").is_none());
        assert!(patch("+a\ndiff --git a/g b/g\nBinary files a/g and b/g differ\n").is_none());
    }
}
