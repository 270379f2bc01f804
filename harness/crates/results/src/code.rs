//! lit's result codes.

use serde::{Deserialize, Serialize};

/// A test's verdict. The variants are in the order of the summary.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TestCode {
    Excluded,
    Skipped,
    /// `--affected` has left it out. lit has no such code, so files have it as a kind of SKIPPED.
    Unaffected,
    Unsupported,
    Pass,
    FlakyPass,
    Fixed,
    Xfail,
    Unresolved,
    Timeout,
    Fail,
    Xpass,
    #[serde(untagged)]
    Custom(Box<CustomCode>),
}

/// A code that a Python config defines.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CustomCode {
    /// Summaries list codes in the order of their definition.
    pub rank: usize,
    pub name: String,
    pub label: String,
    pub is_failure: bool,
}

impl TestCode {
    /// Tells an unaffected test from other skipped ones in lit's formats.
    pub(crate) const UNAFFECTED_MESSAGE: &str =
        "Unaffected by any change since it passed (--affected)";

    /// The codes that lit itself defines.
    pub const BUILT_IN: [Self; 11] = [
        Self::Excluded,
        Self::Skipped,
        Self::Unsupported,
        Self::Pass,
        Self::FlakyPass,
        Self::Fixed,
        Self::Xfail,
        Self::Unresolved,
        Self::Timeout,
        Self::Fail,
        Self::Xpass,
    ];

    fn definition(&self) -> (&str, &str, bool) {
        match self {
            Self::Excluded => ("EXCLUDED", "Excluded", false),
            Self::Skipped => ("SKIPPED", "Skipped", false),
            Self::Unaffected => ("SKIPPED", "Unaffected", false),
            Self::Unsupported => ("UNSUPPORTED", "Unsupported", false),
            Self::Pass => ("PASS", "Passed", false),
            Self::FlakyPass => ("FLAKYPASS", "Passed With Retry", false),
            Self::Fixed => ("FIXED", "Passed After Update", false),
            Self::Xfail => ("XFAIL", "Expectedly Failed", false),
            Self::Unresolved => ("UNRESOLVED", "Unresolved", true),
            Self::Timeout => ("TIMEOUT", "Timed Out", true),
            Self::Fail => ("FAIL", "Failed", true),
            Self::Xpass => ("XPASS", "Unexpectedly Passed", true),
            Self::Custom(custom) => (&custom.name, &custom.label, custom.is_failure),
        }
    }

    /// The built-in code of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::BUILT_IN.into_iter().find(|code| code.name() == name)
    }

    /// The built-in code of this name, or else a suite's own.
    pub fn from_name_or_custom(name: &str, is_failure: bool) -> Self {
        Self::from_name(name).unwrap_or_else(|| {
            CustomCode { rank: 0, name: name.into(), label: name.into(), is_failure }.into()
        })
    }

    /// As a result line has it, such as `XFAIL`.
    pub fn name(&self) -> &str {
        self.definition().0
    }

    /// As the summary has it, such as `Expectedly Failed`.
    pub fn label(&self) -> &str {
        self.definition().1
    }

    /// Whether the code makes the run fail.
    pub fn is_failure(&self) -> bool {
        self.definition().2
    }

    /// The test was never handed to its format.
    pub fn is_left_out(&self) -> bool {
        matches!(self, Self::Excluded | Self::Skipped | Self::Unaffected)
    }

    /// The verdict of a test that is marked XFAIL.
    pub fn expecting_failure(self) -> Self {
        match self {
            Self::Pass => Self::Xpass,
            Self::Fail => Self::Xfail,
            other => other,
        }
    }
}

impl From<CustomCode> for TestCode {
    fn from(definition: CustomCode) -> Self {
        Self::from_name(&definition.name).unwrap_or_else(|| Self::Custom(Box::new(definition)))
    }
}
