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
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.write_str(value.get_name()))
    }
}

impl Rule {
    /// Whether another test, which enables more prefixes in the file, can show a finding to be wrong.
    pub(super) fn depends_on_other_tests(self) -> bool {
        matches!(
            self,
            Self::MisspeltSuffix | Self::MisspeltPrefix | Self::UnusedPrefix | Self::NoFilecheck
        )
    }
}
