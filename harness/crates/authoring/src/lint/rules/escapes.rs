//! `regex-escape`: Perl's escapes, which are plain letters to FileCheck.

use std::ops::Range;

use filecheck::internals::outline::LetterEscape;

use crate::lint::check_file::CheckFile;
use crate::lint::finding::Problem;
use crate::lint::rule::Rule;

pub fn check(file: &CheckFile<'_>) -> Vec<Problem> {
    let escapes = file.directives.values().flat_map(|directive| &directive.escapes);
    let found = escapes.filter_map(|escape| {
        let span = escape.offset..escape.offset + 2;
        // FileCheck folds tabs into spaces, so `[ \t]` does its job.
        let is_beside_space =
            file.contents[span.start - 1] == b' ' || file.contents.get(span.end) == Some(&b' ');
        if escape.letter == b't' && escape.is_in_brackets && is_beside_space {
            return None;
        }
        // `C:\dir` wants a backslash, not a digit.
        let starts_word = file.contents.get(span.end).is_some_and(u8::is_ascii_alphanumeric);
        // In `[\w-.]`, the dash would join the replacement to a range.
        let has_dash_after = matches!(file.contents[span.end..], [b'-', next, ..] if next != b']');
        let is_in_range =
            escape.is_in_brackets && (has_dash_after || file.contents[span.start - 1] == b'-');
        let (problem, replacement) = explain(escape, span)?;
        Some(problem.fixed_by(replacement.filter(|_| !starts_word && !is_in_range)))
    });
    found.collect()
}

/// The problem, and the regex that means what Perl's escape does, if there is one.
pub fn explain(escape: &LetterEscape, span: Range<usize>) -> Option<(Problem, Option<String>)> {
    let letter = char::from(escape.letter);
    let members = match letter.to_ascii_lowercase() {
        'd' => Some("0-9"),
        's' => Some("[:space:]"),
        'w' => Some("[:alnum:]_"),
        _ => None,
    };
    let replacement =
        members.and_then(|members| match (letter.is_ascii_lowercase(), escape.is_in_brackets) {
            (true, true) => Some(members.to_owned()),
            (true, false) => Some(format!("[{members}]")),
            (false, false) => Some(format!("[^{members}]")),
            (false, true) => None,
        });
    let help = match (&replacement, letter) {
        (Some(replacement), _) => format!("write `{replacement}`"),
        (None, 'D' | 'S' | 'W') => {
            "list the characters, or use a negated bracket expression".to_owned()
        }
        (None, 'b') if !escape.is_in_brackets => {
            "`[[:<:]]` matches at a word's start, and `[[:>:]]` at its end".to_owned()
        }
        (None, 'n' | 'r') => {
            "`[[:space:]]` matches a line's end; `.` and `[^x]` never do".to_owned()
        }
        (None, 't') => "`[[:blank:]]` matches a tab or a space".to_owned(),
        _ => return None,
    };
    let meaning = if escape.is_in_brackets { "a backslash or the letter" } else { "the letter" };
    let message = format!("to FileCheck, `\\{letter}` here is {meaning} {letter}");
    Some((Problem::new(Rule::RegexEscape, span, message, help), replacement))
}
