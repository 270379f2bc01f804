//! A failure's output, shortened to fit where it is shown.

use results::{Output, TestCode, TestResult};

/// The most of one output that is kept.
const MAX_KEPT: usize = 48 << 10;
const GAP: &str = "\n[… shortened …]\n";

/// As much of a failure's output as any report shows.
#[derive(Debug)]
pub struct Excerpt {
    text: String,
    /// The same without the RUN lines that passed, if `text` has any.
    failing_step: Option<String>,
}

impl Excerpt {
    /// A code other than FAIL is the first line.
    pub fn new(result: &TestResult) -> Self {
        let code = match &result.code {
            TestCode::Fail => String::new(),
            other => format!("{}\n", prefix(other.name(), 80)),
        };
        let notes: String = result.notes.iter().map(|note| format!("\n{note}\n")).collect();
        let failing_step = result.output.without_passed_steps(&GAP[1..]);
        let text = match &result.output {
            // The middle of a huge output is not copied only to be dropped.
            Output::Text(text) if text.len() > 2 * MAX_KEPT => {
                let [head, tail] = ends(text, MAX_KEPT);
                format!("{code}{head}{tail}{notes}")
            }
            output => format!("{code}{output}{notes}"),
        };
        let whole =
            Self { text, failing_step: failing_step.map(|step| format!("{code}{step}{notes}")) };
        if whole.text.len() <= MAX_KEPT {
            return whole;
        }
        Self { text: whole.shortened(MAX_KEPT), failing_step: None }
    }

    /// At most `limit` bytes. The RUN lines that passed go first, and then the middle.
    pub fn shortened(&self, limit: usize) -> String {
        let text = match &self.failing_step {
            Some(step) if self.text.len() > limit => step,
            _ => &self.text,
        };
        if text.len() <= limit {
            return text.clone();
        }
        let Some(room) = limit.checked_sub(GAP.len()) else {
            return prefix(text, limit).to_owned();
        };
        let head = prefix(text, room - room / 4);
        let tail = &text[text.ceil_char_boundary(text.len() - room / 4)..];
        // Whole lines, unless that would cost most of the room.
        let head_end = head.rfind('\n').filter(|&end| end > head.len() / 2).unwrap_or(head.len());
        let tail_start =
            tail.find('\n').filter(|&end| end < tail.len() / 2).map_or(0, |end| end + 1);
        [&head[..head_end], GAP, &tail[tail_start..]].concat()
    }
}

/// At most `limit` bytes from the start.
pub(crate) fn prefix(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// At most `limit` bytes from each end.
pub(crate) fn ends(text: &str, limit: usize) -> [&str; 2] {
    [prefix(text, limit), &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const HEADING: &str = "Exit Code: 1\n\nCommand Output (stdout):\n--\n";

    #[test]
    fn the_steps_that_passed_go_first() {
        let failed = "# RUN: at line 2\nfalse\n\n--\n";
        let text = format!("{HEADING}# RUN: at line 1\necho {}\n{failed}", "a".repeat(99));
        let excerpt = Excerpt::new(&TestResult::new(TestCode::Xpass, Output::parse(&text)));
        assert_eq!(excerpt.shortened(999), format!("XPASS\n{text}"));
        assert_eq!(excerpt.shortened(150), format!("XPASS\n{HEADING}[… shortened …]\n{failed}"));
    }

    proptest! {
        #[test]
        fn a_shortened_excerpt_fits(
            rest in "(# RUN: at line 3|\n|é|a ){0,16}",
            is_transcript: bool,
            limit in 0..160_usize,
        ) {
            let text = format!("{}{rest}", if is_transcript { HEADING } else { "" });
            let result = TestResult::new(TestCode::Fail, Output::parse(&text));
            let short = Excerpt::new(&result).shortened(limit);
            prop_assert!(short.len() <= limit);
            prop_assert_eq!(short == text, text.len() <= limit);
        }
    }
}
