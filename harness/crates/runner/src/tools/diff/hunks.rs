//! Prints differences in the unified or the context layout.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

/// After this long the difference is shown in larger pieces; the verdict does not depend on it.
const SEARCH_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub is_unified: bool,
    pub context: usize,
}

impl Layout {
    /// Each of `lines` has its own line end.
    pub fn render(
        self,
        [left_name, right_name]: &[String; 2],
        [left, right]: &[Vec<String>; 2],
    ) -> String {
        let deadline = Some(Instant::now() + SEARCH_TIME);
        let changes =
            similar::capture_diff_slices_deadline(Algorithm::Myers, left, right, deadline);
        let mut output = match self.is_unified {
            true => format!("--- {left_name}\n+++ {right_name}\n"),
            false => format!("*** {left_name}\n--- {right_name}\n"),
        };
        for hunk in similar::group_diff_ops(changes, self.context.min(left.len() + right.len())) {
            let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
            let old = first.old_range().start..last.old_range().end;
            let new = first.new_range().start..last.new_range().end;
            if self.is_unified {
                output += &format!("@@ -{} +{} @@\n", self.range(old), self.range(new));
                for change in &hunk {
                    let is_equal = change.tag() == DiffTag::Equal;
                    mark(&mut output, if is_equal { " " } else { "-" }, &left[change.old_range()]);
                    mark(&mut output, "+", if is_equal { &[] } else { &right[change.new_range()] });
                }
            } else {
                output += &format!("***************\n*** {} ****\n", self.range(old));
                context_side(&mut output, &hunk, left, DiffOp::old_range);
                output += &format!("--- {} ----\n", self.range(new));
                context_side(&mut output, &hunk, right, DiffOp::new_range);
            }
        }
        output
    }

    fn range(self, lines: Range<usize>) -> String {
        match (lines.len(), self.is_unified) {
            (1, _) | (0, false) => lines.end.to_string(),
            (0, true) => format!("{},0", lines.end),
            (length, true) => format!("{},{length}", lines.start + 1),
            (_, false) => format!("{},{}", lines.start + 1, lines.end),
        }
    }
}

/// A side that has no change of its own is left out.
fn context_side(
    output: &mut String,
    hunk: &[DiffOp],
    lines: &[String],
    range: fn(&DiffOp) -> Range<usize>,
) {
    if hunk.iter().all(|change| change.tag() == DiffTag::Equal || range(change).is_empty()) {
        return;
    }
    for change in hunk {
        let sign = match change.tag() {
            DiffTag::Equal => "  ",
            DiffTag::Delete => "- ",
            DiffTag::Insert => "+ ",
            DiffTag::Replace => "! ",
        };
        mark(output, sign, &lines[range(change)]);
    }
}

fn mark(output: &mut String, sign: &str, lines: &[String]) {
    output.extend(lines.iter().flat_map(|line| [sign, line]));
}
