//! Prints differences in the unified or the context layout.

use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};
use system::text;

/// After this long the difference is shown in larger pieces; the verdict does not depend on it.
const SEARCH_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub is_unified: bool,
    pub context: usize,
}

impl Layout {
    pub fn print(
        self,
        out: &mut dyn Write,
        names: &[String; 2],
        files: [&[u8]; 2],
    ) -> io::Result<()> {
        let out = &mut BufWriter::new(out);
        let [left, right] =
            files.map(|file| file.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        let deadline = Some(Instant::now() + SEARCH_TIME);
        let changes =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &left, &right, deadline);
        let signs = if self.is_unified { ["--- ", "+++ "] } else { ["*** ", "--- "] };
        for (sign, name) in signs.into_iter().zip(names) {
            mark(out, sign, &[&text::encode(&format!("{name}\n"))])?;
        }
        for hunk in similar::group_diff_ops(changes, self.context.min(left.len() + right.len())) {
            let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
            let old = self.range(first.old_range().start..last.old_range().end);
            let new = self.range(first.new_range().start..last.new_range().end);
            if self.is_unified {
                writeln!(out, "@@ -{old} +{new} @@")?;
                for change in &hunk {
                    let is_equal = change.tag() == DiffTag::Equal;
                    mark(out, if is_equal { " " } else { "-" }, &left[change.old_range()])?;
                    mark(out, "+", if is_equal { &[] } else { &right[change.new_range()] })?;
                }
            } else {
                writeln!(out, "***************\n*** {old} ****")?;
                context_side(out, &hunk, &left, DiffOp::old_range)?;
                writeln!(out, "--- {new} ----")?;
                context_side(out, &hunk, &right, DiffOp::new_range)?;
            }
        }
        out.flush()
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
    out: &mut impl Write,
    hunk: &[DiffOp],
    lines: &[&[u8]],
    range: fn(&DiffOp) -> Range<usize>,
) -> io::Result<()> {
    if hunk.iter().all(|change| change.tag() == DiffTag::Equal || range(change).is_empty()) {
        return Ok(());
    }
    for change in hunk {
        let sign = match change.tag() {
            DiffTag::Equal => "  ",
            DiffTag::Delete => "- ",
            DiffTag::Insert => "+ ",
            DiffTag::Replace => "! ",
        };
        mark(out, sign, &lines[range(change)])?;
    }
    Ok(())
}

/// Each of `lines` has its own line end. As in lit, a byte that is not UTF-8 is shown as `\xff`.
fn mark(out: &mut impl Write, sign: &str, lines: &[&[u8]]) -> io::Result<()> {
    for line in lines {
        out.write_all(sign.as_bytes())?;
        for chunk in line.utf8_chunks() {
            write!(out, "{}{}", chunk.valid(), chunk.invalid().escape_ascii())?;
        }
    }
    Ok(())
}
