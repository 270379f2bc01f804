//! The part of YAML that the files in `ci/` use. Every scalar is a string.

use serde_json::Value;

pub fn parse(text: &str) -> Value {
    let mut lines: Vec<String> = text.lines().rev().map(str::to_owned).collect();
    let value = block(&mut lines);
    assert_eq!(next_indent(&mut lines), None);
    value
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The next line is the last of `lines`.
fn next_indent(lines: &mut Vec<String>) -> Option<usize> {
    while lines.pop_if(|line| line.trim().is_empty() || line.trim().starts_with('#')).is_some() {}
    lines.last().map(|line| indent_of(line))
}

fn block(lines: &mut Vec<String>) -> Value {
    let (indent, mut items, mut map) = (next_indent(lines), Vec::new(), serde_json::Map::new());
    while next_indent(lines) == indent && indent.is_some() {
        let line = lines.pop().unwrap();
        if let Some(item) = line.trim().strip_prefix("- ") {
            if item.starts_with('{') {
                items.push(scalar(item));
            } else {
                lines.push(line.replacen('-', " ", 1));
                items.push(block(lines));
            }
            continue;
        }
        let (key, rest) = line.trim().split_once(':').unwrap();
        let value = match rest.trim() {
            "" if next_indent(lines) > indent => block(lines),
            "|" => literal(lines),
            rest => scalar(rest),
        };
        map.insert(key.to_owned(), value);
    }
    if items.is_empty() { map.into() } else { items.into() }
}

fn literal(lines: &mut Vec<String>) -> Value {
    let (indent, mut text) = (indent_of(lines.last().unwrap()), String::new());
    while let Some(line) = lines.pop_if(|line| indent_of(line) >= indent) {
        text.extend([&line[indent..], "\n"]);
    }
    text.into()
}

fn scalar(text: &str) -> Value {
    let entries = || text[1..text.len() - 1].split(',').map(str::trim);
    match text.chars().next() {
        Some('[') => entries().collect(),
        Some('{') => entries().map(|entry| entry.split_once(": ").unwrap()).collect(),
        Some('"') => text.trim_matches('"').into(),
        _ => text.into(),
    }
}
