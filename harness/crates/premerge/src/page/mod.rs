//! One self-contained HTML page of the results. The page gets them as JSON, and draws only what is
//! in view.

mod data;
mod failed_step;

pub use self::failed_step::{FailedStep, MarkDifferences};
use crate::platform::Platform;

/// How the page of every release starts. It must not change, or older pages are read as results.
const START: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline';"#;

/// They share one scope, and each uses only those before it until `page.js` starts the page.
const SCRIPTS: [&str; 8] = [
    include_str!("text.js"),
    include_str!("results.js"),
    include_str!("address.js"),
    include_str!("overview.js"),
    include_str!("table.js"),
    include_str!("timeline.js"),
    include_str!("details.js"),
    include_str!("page.js"),
];

/// Whether a file that begins with `start`, 256 bytes or all, is a page that `render` made, in this
/// release or an earlier one.
pub fn is_page(start: &[u8]) -> bool {
    // A build from a Windows checkout writes CRLF.
    let start: Vec<u8> = start.iter().copied().filter(|&byte| byte != b'\r').take(256).collect();
    start.starts_with(START.as_bytes())
}

/// The whole page, which loads nothing from elsewhere.
pub fn render(platforms: &[Platform], title: &str, mark_differences: MarkDifferences) -> String {
    // Nothing in a script element can end it, or start a comment in it, without a `<`.
    let data = data::json(platforms, title, mark_differences).replace('<', "\\u003c");
    include_str!("page.html")
        .replacen("/*style*/", include_str!("page.css"), 1)
        .replacen("/*script*/", &SCRIPTS.concat(), 1)
        .replacen("/*data*/", &data, 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_known_by_its_first_256_bytes() {
        let page = render(&[], "Any title", |_| Vec::new());
        assert!(is_page(&page.as_bytes()[..256]));
        assert!(is_page(&page.replace('\n', "\r\n").as_bytes()[..256]));
        assert!(!is_page(&page.as_bytes()[..100]));
        assert!(!is_page(page.replace("Content-Security-Policy", "refresh").as_bytes()));
    }
}
