//! Makes what tests print stay text in GitHub's Markdown, and in a workflow's log.

use std::fmt::Write;

use results::formats::plain_text;

use crate::excerpt::prefix;

/// Keeps GitHub from seeing a mention, a reference, an emoji or a link.
const BREAK: &str = "&#8203;";
/// GitHub's parser counts a fence's length only up to 255.
const MAX_BACKTICKS: usize = 32;
const MAX_INLINE: usize = 1000;

fn one_line(text: &str) -> String {
    let line = plain_text(prefix(text, MAX_INLINE)).replace(['\n', '\t'], " ");
    if text.len() > MAX_INLINE { line + "…" } else { line }
}

fn escape(text: &str, special: &str) -> String {
    let (line, mut escaped) = (one_line(text), String::new());
    for (at, c) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + c.len_utf8()..]);
        let goes_on =
            after.starts_with(|next: char| next.is_alphanumeric() || "[/+-".contains(next));
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '@' | '#' => _ = write!(escaped, "{c}{BREAK}"),
            ':' if goes_on || before.is_empty() => _ = write!(escaped, ":{BREAK}"),
            '.' if before.ends_with("www") => _ = write!(escaped, "{BREAK}."),
            c if special.contains(c) => _ = write!(escaped, "&#{};", u32::from(c)),
            c => escaped.push(c),
        }
    }
    escaped
}

/// For a line that starts with a tag, where Markdown is not read.
pub fn html(text: &str) -> String {
    escape(text, "")
}

/// For a paragraph, a heading or a cell, anywhere but at the start of the line.
pub fn inline(text: &str) -> String {
    escape(text, "\\`*_[]|~$")
}

/// Lines for a code block. The runner takes `::` at the start of a line, and `##[` anywhere, as a command.
fn block_lines(text: &str) -> String {
    let mut text = plain_text(text).replace("##[", "##\\[");
    let too_many = "`".repeat(MAX_BACKTICKS);
    if text.contains(&too_many) {
        text = text.replace(&too_many, &format!("{too_many} "));
    }
    let escape =
        |line| [if str::trim_start(line).starts_with("::") { "\\" } else { "" }, line, "\n"];
    text.lines().flat_map(escape).collect()
}

/// A code block that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let lines = block_lines(text);
    let longest = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{lines}{fence}\n")
}

/// One name on each line, which is the densest way to list them.
pub fn name_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    fenced("", &names.map(one_line).collect::<Vec<_>>().join("\n"))
}

/// A link that nothing in `url` can end.
pub fn link(text: &str, url: &str) -> String {
    let mut link = format!("[{text}](");
    for byte in prefix(url, MAX_INLINE).bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~:/?#=&%+@,;".contains(&byte) {
            link.push(byte.into());
        } else {
            _ = write!(link, "%{byte:02X}");
        }
    }
    link + ")"
}

/// The first line of a comment, by which it is found again.
pub fn marker(name: &str) -> String {
    let mut marker = "<!--PREMERGE ADVISOR COMMENT: ".to_owned();
    for c in name.chars() {
        if "<>%#".contains(c) || (c == '-' && marker.ends_with('-')) {
            _ = write!(marker, "%{:02X}", u32::from(c));
        } else {
            marker.push(c);
        }
    }
    marker + "-->"
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn only_the_last_line_closes_a_block(text in "(`{1,70}|[\n\r ]|::|#\\[?|a){0,20}") {
            let block = fenced("", &text);
            let lines: Vec<&str> = block.split_terminator(['\n', '\r']).collect();
            let (fence, inside) = (lines[0], &lines[1..lines.len() - 1]);
            prop_assert!(fence.len() < 255 && lines.last() == Some(&fence));
            prop_assert!(inside.iter().all(|line| !line.contains(fence) && !line.trim().starts_with("::") && !line.contains("##[")));
        }
    }
}
