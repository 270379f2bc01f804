//! The rules' names, which flags, comments and reports share.

use std::fmt;

use clap::ValueEnum;

/// A kind of finding. Its name is the variant's, in kebab case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    MissingColon,
    SpaceBeforeColon,
    MisspeltSuffix,
    CombinedSuffixes,
    MisspeltPrefix,
    UnusedPrefix,
    NoFilecheck,
    RegexEscape,
    BadImplicitCheck,
    MisspeltKeyword,
    MisspeltFeature,
    MalformedTest,
    MissingPipe,
    MissingTriple,
    SwallowedSuffix,
    StillEnabled,
    DirectiveInData,
    UnlistedTest,
    UndefinedFeature,
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.write_str(value.get_name()))
    }
}

impl Rule {
    /// The rules that apply when these are turned on and off. Off wins.
    pub fn chosen(enabled: &[Self], disabled: &[Self]) -> Vec<Self> {
        // A config can compute a feature's name in ways that its text does not show.
        let is_on = |rule: &Self| *rule != Self::UndefinedFeature || enabled.contains(rule);
        let all = Self::value_variants().iter().copied();
        all.filter(|rule| is_on(rule) && !disabled.contains(rule)).collect()
    }

    /// Whether another test, which enables more prefixes in the file, can show a finding to be wrong.
    pub(super) fn depends_on_other_tests(self) -> bool {
        matches!(
            self,
            Self::MisspeltSuffix | Self::MisspeltPrefix | Self::UnusedPrefix | Self::NoFilecheck
        )
    }
}
