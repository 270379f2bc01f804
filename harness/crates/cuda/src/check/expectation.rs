//! One word of `--expect`: a kind, and how much of it.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;

use crate::finding::{Finding, FindingKind};

/// `leak`, `leak=3` or `leak=4096B`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Expectation {
    pub kind: FindingKind,
    pub amount: Option<Amount>,
}

/// A total over all findings of one kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Amount {
    Times(u64),
    Bytes(u64),
}

#[derive(Debug, thiserror::Error)]
pub enum ExpectationError {
    #[error("the kinds are {}", crate::finding::list(FindingKind::value_variants()))]
    UnknownKind,
    #[error("after `=` comes a count above 0, as in leak=3, or a size, as in leak=4096B")]
    BadAmount,
}

impl Expectation {
    /// What there is of this kind, in this one's unit.
    pub fn measured<'a>(self, findings: impl Iterator<Item = &'a Finding>) -> Self {
        let own = findings.filter(|finding| finding.kind == self.kind);
        let total = |size: fn(&Finding) -> u64| {
            own.map(|it| it.count.saturating_mul(size(it))).fold(0, u64::saturating_add)
        };
        let amount = self.amount.map(|amount| match amount {
            Amount::Times(_) => Amount::Times(total(|_| 1)),
            Amount::Bytes(_) => Amount::Bytes(total(|finding| finding.bytes.unwrap_or(0))),
        });
        Self { amount, ..self }
    }
}

impl FromStr for Expectation {
    type Err = ExpectationError;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let (kind, amount) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        let number = |digits: &str| digits.parse().ok().filter(|&number| number > 0);
        let read = |amount: &str| match amount.strip_suffix('B') {
            Some(digits) => number(digits).map(Amount::Bytes),
            None => number(amount).map(Amount::Times),
        };
        Ok(Self {
            kind: ValueEnum::from_str(kind, false).map_err(|_| ExpectationError::UnknownKind)?,
            amount: amount.map(|it| read(it).ok_or(ExpectationError::BadAmount)).transpose()?,
        })
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.amount {
            None => write!(out, "{}", self.kind),
            Some(Amount::Times(count)) => write!(out, "{}={count}", self.kind),
            Some(Amount::Bytes(size)) => write!(out, "{}={size}B", self.kind),
        }
    }
}
