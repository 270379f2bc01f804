//! `rlit-lint-allow(RULE)` and `rlit-lint-allow-file(RULE)`. With no colon, neither can be a directive.

use std::collections::BTreeSet;

use clap::ValueEnum;
use system::text;

use super::rule::Rule;

const MARK: &str = "rlit-lint-allow";

/// Each rule with the line on which it is silenced, or None for the whole file.
pub struct AllowComments(BTreeSet<(Rule, Option<usize>)>);

impl AllowComments {
    pub fn of(contents: &[u8]) -> Self {
        let mut allowed = BTreeSet::new();
        if memchr::memmem::find(contents, MARK.as_bytes()).is_none() {
            return Self(allowed);
        }
        for (number, line) in (1..).zip(text::decode(contents).split('\n')) {
            let Some((_, rest)) = line.split_once(MARK) else { continue };
            let (scope, rest) =
                rest.strip_prefix("-file").map_or((Some(number + 1), rest), |rest| (None, rest));
            let Some((names, _)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'))
            else {
                continue;
            };
            let rules = names.split(',').filter_map(|name| Rule::from_str(name.trim(), false).ok());
            allowed.extend(rules.map(|rule| (rule, scope)));
        }
        Self(allowed)
    }

    pub fn covers(&self, line: usize, rule: Rule) -> bool {
        self.0.contains(&(rule, None)) || self.0.contains(&(rule, Some(line)))
    }
}
