//! Two helpers for the regular expressions that signatures are made with.

use std::borrow::Cow;

use regex::{Regex, Replacer};

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

pub fn replace<'a>(line: Cow<'a, str>, pattern: &Regex, with: impl Replacer) -> Cow<'a, str> {
    // Much quicker than a search that keeps track of groups.
    if !pattern.is_match(&line) {
        return line;
    }
    Cow::Owned(pattern.replace_all(&line, with).into_owned())
}
