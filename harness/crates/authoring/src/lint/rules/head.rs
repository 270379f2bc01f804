//! Reads the head of a directive that FileCheck ignores, whatever marks stand between its parts.

use system::text;

use crate::lint::first_words::FirstWord;
use crate::lint::spelling::{is_blank, is_prose};

/// `-COUNT-100{LITERAL}` and a few stray marks fit in this many bytes.
const MAX_EXTENSION: usize = 28;

/// A word and what joins it, such as `CHECK=LABEL` or `CHECK{LITERAL}-NEXT`.
pub struct WrittenHead {
    pub text: String,
    /// With one dash for each run of marks, and none at the end: `CHECK-LITERAL-NEXT`.
    pub dashed: String,
    /// It has blanks outside braces, so its end may be a pattern's start.
    pub has_gap: bool,
    /// It ends in a mark that may be a pattern's start.
    pub has_stray_mark: bool,
}

impl WrittenHead {
    /// The head that a colon ends.
    pub fn before_colon(first: &FirstWord<'_>) -> Option<Self> {
        let colon = first.after.iter().take(MAX_EXTENSION).position(|&byte| byte == b':')?;
        Self::new(first.word, text::decode(&first.after[..colon]).trim_end_matches(is_blank))
    }

    /// The head in capitals that a pattern follows with no colon.
    pub fn before_pattern(first: &FirstWord<'_>) -> Option<Self> {
        let end = first.after.iter().take(MAX_EXTENSION).position(|byte| b" \t;".contains(byte))?;
        let (extension, pattern) = (text::decode(&first.after[..end]), &first.after[end + 1..]);
        let pattern = text::decode(pattern.trim_ascii());
        let head = Self::new(first.word, &extension)?;
        let is_head = !head.has_stray_mark && !head.text.contains(char::is_lowercase);
        (is_head && !pattern.is_empty() && !is_prose(&pattern)).then_some(head)
    }

    fn new(word: &str, extension: &str) -> Option<Self> {
        let is_mark = |c: char| !c.is_ascii_alphanumeric();
        let outside_braces = extension.split('{').next().unwrap_or_default();
        let has_gap = outside_braces.contains(is_blank);
        // After a gap, `%NEXT` and `label` are the start of a pattern.
        let can_follow_gap = |c: char| {
            !c.is_ascii()
                || c.is_ascii_uppercase()
                || c.is_ascii_digit()
                || " \t-_.={}()".contains(c)
        };
        let is_operand = extension.starts_with(['%', '@', '$', '^', ';'])
            && extension.contains(char::is_lowercase);
        let is_pattern = is_operand
            || extension.contains("[[")
            || (extension.contains("{{") && !extension.contains("{{LITERAL}}"))
            || (has_gap && !extension.chars().all(can_follow_gap));
        let mut runs = extension.split(|c| !is_mark(c));
        let last_run = runs.next_back().unwrap_or_default();
        let has_parts = last_run.len() < extension.len();
        let stray = if has_parts {
            last_run.trim_start_matches([' ', '}', ')', ']', '>'])
        } else {
            last_run
        };
        let is_long = |run: &str| run.chars().filter(|&c| !is_blank(c)).count() > 2;
        // `CHECK-NEXT#:` is commented out on purpose.
        if is_pattern || stray == "#" || runs.any(is_long) || stray.chars().count() > 1 {
            return None;
        }
        let mut dashed = word.to_owned();
        for part in extension.split(is_mark).filter(|part| !part.is_empty()) {
            dashed.extend([if dashed.ends_with('-') { "" } else { "-" }, part]);
        }
        let has_stray_mark = !["", ";", "-"].contains(&stray);
        Some(Self { text: format!("{word}{extension}"), dashed, has_gap, has_stray_mark })
    }
}
