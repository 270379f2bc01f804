//! The lines of the results file. A reader ignores keys that it does not know.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// It changes only if older readers would misread the file.
pub const VERSION: u32 = 1;
/// What only this format has in its first line.
pub(crate) const MARK: &str = "\"rlit_results\":";

/// The first line.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub rlit_results: u32,
    /// What `--platform` said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    /// The platform that rlit was built for.
    pub host: String,
    /// Seconds since 1970.
    pub started: f64,
    /// The top of the repository, or else the current folder.
    pub root: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub parents: Vec<String>,
    /// The tracked files that differed from `commit`. None if that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits: Option<Vec<String>>,
    /// The flags that a test needs to run again as it did.
    pub flags: Vec<String>,
}

/// Every later line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Line {
    Plan(Plan),
    Test(TestEntry),
    End(End),
}

/// What a run is about to do.
#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// How many are selected.
    pub tests: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardPlan>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_execute: bool,
}

/// Shards ran each test once if their sums add up to the sum of all.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ShardPlan {
    pub number: usize,
    pub count: usize,
    pub sum: u32,
    pub sum_of_all: u32,
}

impl ShardPlan {
    /// From the names of this shard's tests, and of the tests of all shards.
    pub fn new(
        number: usize,
        count: usize,
        own: impl Iterator<Item = String>,
        all: impl Iterator<Item = String>,
    ) -> Self {
        Self { number, count, sum: checksum(own), sum_of_all: checksum(all) }
    }
}

/// Does not depend on the order of the names.
fn checksum(names: impl Iterator<Item = String>) -> u32 {
    let hash = |name: String| {
        let digest = Sha256::digest(name);
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
    };
    names.map(hash).fold(0, u32::wrapping_add)
}

/// One test. A code that lit does not define is a failure if there is a `failure`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TestEntry {
    pub name: String,
    pub code: String,
    #[serde(default)]
    pub seconds: f64,
    /// Seconds after the run's start, and the worker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<(f64, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<FailureEntry>>,
    /// Of an unsupported test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The `test` line, counted from 0, that this one corrects. A reader that does not know the
    /// key keeps both, and so loses no failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<usize>,
    /// It is SKIPPED by `--affected`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unaffected: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FailureEntry {
    pub attempts: u32,
    #[serde(flatten)]
    pub files: TestFiles,
    /// lit's text, and then the notes.
    pub output: String,
    /// The `Output` that the text was made from. It stays JSON, so that a shape from another
    /// version of rlit does not make the line unreadable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<serde_json::Value>,
    /// Likewise, the `Note`s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<serde_json::Value>,
}

/// Where a failing test is, which its result does not say.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TestFiles {
    pub file: String,
    /// Of `file`, if that is the test's source.
    pub digest: Option<String>,
    /// The arguments that make rlit run this test alone, or for GoogleTest with its neighbours.
    pub select: Vec<String>,
    pub source_root: String,
    pub exec_root: String,
}

/// The last line of a run that was not killed.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct End {
    pub seconds: f64,
    /// The `test` lines before this one.
    pub results: usize,
    /// Planned tests that have no result.
    pub unfinished: usize,
    /// Errors that belong to no test.
    #[serde(default)]
    pub errors: usize,
}

/// 128 bits of SHA-256, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// 0 for an earlier time.
pub fn seconds_since_1970(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// Whether `text` is the full id of a git commit.
pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64)
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// A name that cannot be a platform's.
#[derive(Debug, thiserror::Error)]
#[error("a platform's name is one line of 1 to 80 bytes")]
pub struct BadPlatformName;

/// Gives the name back if it fits in a heading and in a comment's marker.
pub fn check_platform_name(name: &str) -> Result<String, BadPlatformName> {
    if name.trim().is_empty() || name.len() > 80 || name.contains(char::is_control) {
        return Err(BadPlatformName);
    }
    Ok(name.to_owned())
}
