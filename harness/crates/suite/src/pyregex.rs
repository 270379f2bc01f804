//! Regexes in Python's syntax, which lit uses for substitutions, features and filters.

use std::borrow::Cow;
use std::sync::OnceLock;

use fancy_regex::{Expr, Regex};
use system::text;

#[derive(Debug, Clone, thiserror::Error)]
#[error("invalid regular expression {}: {cause}", text::quoted(.pattern))]
pub struct PatternError {
    pattern: String,
    cause: String,
}

/// Compiled on first need: a suite has a hundred patterns, and a RUN line uses two.
#[derive(Debug, Clone)]
pub struct Pattern {
    source: String,
    translated: String,
    /// Text that every match contains.
    needle: String,
    is_only_needle: bool,
    compiled: OnceLock<Result<Regex, PatternError>>,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, PatternError> {
        let translated = translate(source);
        let tree = Expr::parse_tree(&translated).map_err(|error| PatternError {
            pattern: source.to_owned(),
            cause: error.to_string(),
        })?;
        let parts = match &tree.expr {
            Expr::Concat(parts) => parts.as_slice(),
            single => std::slice::from_ref(single),
        };
        let mut runs = vec![String::new()];
        for part in parts {
            match (part, runs.last_mut()) {
                (Expr::Literal { val, casei: false }, Some(run)) => run.push_str(val),
                _ => runs.push(String::new()),
            }
        }
        let is_only_needle = runs.len() == 1;
        let needle = runs.into_iter().max_by_key(String::len).unwrap_or_default();
        Ok(Self {
            source: source.to_owned(),
            translated,
            needle,
            is_only_needle,
            compiled: OnceLock::new(),
        })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn is_found_in(&self, text: &str) -> Result<bool, PatternError> {
        if !text.contains(&self.needle) {
            return Ok(false);
        }
        Ok(self.is_only_needle
            || self.regex()?.is_match(text).map_err(|error| self.error(error))?)
    }

    pub fn replace_all<'t>(
        &self,
        text: &'t str,
        with: &Replacement,
    ) -> Result<Cow<'t, str>, PatternError> {
        if !text.contains(&self.needle) {
            return Ok(Cow::Borrowed(text));
        }
        if let (true, [Piece::Text(value)]) = (self.is_only_needle, with.0.as_slice()) {
            return Ok(Cow::Owned(text.replace(&self.needle, value)));
        }
        let regex = self.regex()?;
        let mut replaced = String::new();
        let mut copied = 0;
        for captures in regex.captures_iter(text) {
            let captures = captures.map_err(|error| self.error(error))?;
            let Some(whole) = captures.get(0) else { continue };
            replaced.push_str(&text[copied..whole.start()]);
            copied = whole.end();
            for piece in &with.0 {
                match piece {
                    Piece::Text(value) => replaced.push_str(value),
                    Piece::Group(name) => {
                        let number =
                            name.parse().ok().filter(|&number| number < regex.captures_len());
                        let number = number
                            .or_else(|| regex.capture_names().position(|known| known == Some(name)))
                            .ok_or_else(|| {
                                self.error(format!("the replacement names no group: {name}"))
                            })?;
                        replaced.push_str(captures.get(number).map_or("", |group| group.as_str()));
                    }
                }
            }
        }
        replaced.push_str(&text[copied..]);
        Ok(Cow::Owned(replaced))
    }

    fn regex(&self) -> Result<&Regex, PatternError> {
        let compiled =
            self.compiled.get_or_init(|| Regex::new(&self.translated).map_err(|e| self.error(e)));
        compiled.as_ref().map_err(PatternError::clone)
    }

    fn error(&self, cause: impl ToString) -> PatternError {
        PatternError { pattern: self.source.clone(), cause: cause.to_string() }
    }
}

/// A pattern that matches exactly `text`. `%{name}` stays as it is, so that REDEFINE finds it.
pub fn escape(text: &str) -> String {
    let mut pattern = String::new();
    for (at, c) in text.char_indices() {
        if r"\.^$*+?()[]|".contains(c) || (c == '{' && repeat_count(&text[at + 1..]).is_some()) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

/// The `2,3` of `{2,3}`, given what follows the brace. Any other brace is text in Python.
fn repeat_count(after_brace: &str) -> Option<&str> {
    let (count, _) = after_brace.split_once('}')?;
    let (low, high) = count.split_once(',').unwrap_or((count, ""));
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    (!count.is_empty() && is_number(low) && is_number(high)).then_some(count)
}

fn translate(python: &str) -> String {
    let mut rust = String::with_capacity(python.len() + 8);
    let mut rest = python;
    let mut in_class = false;
    while let Some(c) = take_char(&mut rest) {
        match c {
            '\\' => match take_char(&mut rest) {
                Some('Z') => rust.push_str(r"\z"),
                Some('b') if in_class => rust.push('\x08'),
                Some('0') => rust.push('\0'),
                Some(letter) if letter.is_ascii_alphanumeric() => rust.extend(['\\', letter]),
                Some(other) => push_literal(&mut rust, other),
                None => rust.push('\\'),
            },
            '[' if !in_class => {
                in_class = true;
                rust.push('[');
                for (first, spelling) in [('^', "^"), (']', r"\]")] {
                    if let Some(after) = rest.strip_prefix(first) {
                        rust.push_str(spelling);
                        rest = after;
                    }
                }
            }
            ']' if in_class => {
                in_class = false;
                rust.push(']');
            }
            '[' | '&' | '~' if in_class => push_literal(&mut rust, c),
            '{' if !in_class => match repeat_count(rest) {
                Some(count) => {
                    rust.extend(["{", if count.starts_with(',') { "0" } else { "" }, count, "}"]);
                    rest = &rest[count.len() + 1..];
                }
                None => push_literal(&mut rust, c),
            },
            '}' | ']' => push_literal(&mut rust, c),
            // Python's `$` also holds before a final newline, which `diff -I` relies on.
            '$' if !in_class => rust.push_str(r"(?:$|(?=\n\z))"),
            _ => rust.push(c),
        }
    }
    rust
}

fn push_literal(pattern: &mut String, c: char) {
    if r"\.+*?()|[]{}^$#&-~ ".contains(c) {
        pattern.push('\\');
    }
    pattern.push(c);
}

fn take_char(text: &mut &str) -> Option<char> {
    let c = text.chars().next()?;
    *text = &text[c.len_utf8()..];
    Some(c)
}

#[derive(Debug, Clone)]
enum Piece {
    Text(String),
    Group(String),
}

#[derive(Debug, Clone)]
pub struct Replacement(Vec<Piece>);

impl Replacement {
    pub fn literal(text: &str) -> Self {
        Self(vec![Piece::Text(text.to_owned())])
    }

    /// Reads the second argument of Python's `re.sub`: `\1` and `\g<name>` are groups.
    pub fn template(mut rest: &str) -> Self {
        let mut pieces = Vec::new();
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('\\') {
            text.push_str(before);
            let digits = after.bytes().take(2).take_while(u8::is_ascii_digit).count();
            let group = match after.strip_prefix("g<") {
                Some(named) => named.split_once('>'),
                None => (digits > 0 && !after.starts_with('0')).then(|| after.split_at(digits)),
            };
            if let Some((name, after_group)) = group {
                pieces.extend([
                    Piece::Text(std::mem::take(&mut text)),
                    Piece::Group(name.to_owned()),
                ]);
                rest = after_group;
                continue;
            }
            rest = after;
            match take_char(&mut rest) {
                Some('n') => text.push('\n'),
                Some('r') => text.push('\r'),
                Some('t') => text.push('\t'),
                Some('0') => text.push('\0'),
                Some('\\') | None => text.push('\\'),
                Some(other) => text.extend(['\\', other]),
            }
        }
        pieces.push(Piece::Text(text + rest));
        Self(pieces)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sub(pattern: &str, template: &str, text: &str) -> String {
        Pattern::new(pattern)
            .unwrap()
            .replace_all(text, &Replacement::template(template))
            .unwrap()
            .into_owned()
    }

    #[test]
    fn syntax_that_only_python_reads_this_way() {
        assert_eq!(sub("%{a:b}", "X", "%{a:b}"), "X");
        assert_eq!(sub("a{,2}b", "X", "aaab"), "aX");
        assert_eq!(sub(r"\<a\>", "X", "a <a>"), "a X");
        assert_eq!(sub("[][&&]+", "X", "a[&]b"), "aXb");
        assert_eq!(sub(r"\%\ \/\-", "X", "% /-"), "X");
        assert_eq!(sub("$", "!", "a"), "a!");
        assert_eq!(sub(r"(?<!(\.|\-))\bcc\b(?!(\-))", "X", "cc .cc cc-x cc"), "X .cc cc-x X");
        assert_eq!(sub(r"(?P<stem>\w+)\.(c)", r"\2\\\g<stem>", "a.c"), r"c\a");
    }

    proptest! {
        #[test]
        fn escaped_text_matches_itself(text in "[ -~]{1,10}") {
            prop_assert_eq!(sub(&escape(&text), "", &text), "");
        }

        #[test]
        fn the_needle_never_hides_a_match(source in r"[ab()|*?{}1,\[\]\\^$]{0,7}", text in "[ab{}]{0,5}") {
            if let Ok(pattern) = Pattern::new(&source) && let Ok(regex) = pattern.regex() {
                prop_assert_eq!(pattern.is_found_in(&text).ok(), regex.is_match(&text).ok());
            }
        }
    }
}
