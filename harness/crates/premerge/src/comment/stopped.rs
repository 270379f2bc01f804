//! The part of a comment that names the tests that ran on main and no longer do.

use std::fmt::Write;

use system::text::counted;

use super::markdown;
use crate::platform::Platform;

/// Names at most `most` tests of each kind. `level` is the `##` of the heading.
pub fn render(platform: &Platform, most: usize, level: &str) -> String {
    if platform.stopped.is_empty() {
        return String::new();
    }
    let mut body = format!("\n{level} Tests That Stopped Running\n");
    for (is_intended, mark, why) in [
        (
            false,
            "x",
            "The change edits neither the test nor its config, so look for a lost feature",
        ),
        (
            true,
            "information_source",
            "The change edits the test or its config, or the check allows this",
        ),
    ] {
        let tests = platform.stopped.iter().filter(|test| test.is_intended == is_intended);
        let count = tests.clone().count();
        if count == 0 {
            continue;
        }
        let tests_text = counted(count, "test");
        _ = writeln!(body, "\n:{mark}: Ran on main, and UNSUPPORTED here: {tests_text}. {why}.");
        let names: Vec<String> = tests.take(most).map(|test| test.id.to_string()).collect();
        if !names.is_empty() {
            _ = write!(body, "\n{}", markdown::name_list(names.iter().map(String::as_str)));
            body.extend((count > most).then(|| format!("And {} more.\n", count - most)));
        }
    }
    body
}
