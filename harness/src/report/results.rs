//! rlit's own result file: a line of JSON for each event, written at once, so that a killed run
//! still reports. `docs/premerge.md` specifies it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::discovery::{Kind, Test};
use crate::events::{Code, Record};
use crate::{paths, text};

pub const VERSION: u32 = 1;

/// The first line.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub rlit_results: u32,
    /// What `--platform` said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    pub host: String,
    /// Seconds since 1970.
    pub started: f64,
    /// The top of the repository, or else the current folder.
    pub root: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub parents: Vec<String>,
    /// The flags that a test needs to run again as it did.
    pub flags: Vec<String>,
}

/// Every later line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Line {
    Plan(Plan),
    Test(Entry),
    End(End),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub tests: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardPlan>,
}

/// Shards ran each test once if their sums add up to the sum of all.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ShardPlan {
    pub number: usize,
    pub count: usize,
    pub sum: u32,
    pub sum_of_all: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub code: String,
    #[serde(default)]
    pub seconds: f64,
    /// Seconds after the run's start, and the worker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<(f64, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<FailureEntry>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureEntry {
    pub attempts: u32,
    pub file: String,
    /// Of the test's file, if that is its source.
    pub digest: Option<String>,
    /// The arguments that make rlit run this test alone.
    pub select: Vec<String>,
    pub source_root: String,
    pub exec_root: String,
    pub output: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct End {
    pub seconds: f64,
    /// The `test` lines before this one.
    pub results: usize,
    /// Planned tests that have no result.
    pub unfinished: usize,
    /// Errors that belong to no test.
    #[serde(default)]
    pub errors: usize,
}

/// A checksum of test names that does not depend on their order.
pub fn sum_of<'a>(tests: impl IntoIterator<Item = &'a Test>) -> u32 {
    let hash = |test: &Test| {
        let digest = Sha256::digest(test.name());
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
    };
    tests.into_iter().map(hash).fold(0, u32::wrapping_add)
}

/// 128 bits of SHA-256, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn seconds_since_1970(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

pub struct ResultsFile {
    path: PathBuf,
    file: File,
    header: Header,
    /// The paths on the command line.
    given: Vec<PathBuf>,
    /// By suite: whether it was reached through its build folder, as LLVM's must be.
    by_exec_path: BTreeMap<usize, bool>,
    results: usize,
    unfinished: usize,
}

impl ResultsFile {
    /// Comes before discovery, so that an earlier run's results never outlive a run that fails to start.
    pub fn create(path: &Path, header: Header, given: &[PathBuf]) -> io::Result<Self> {
        let file = File::create(path).map_err(|error| failure(path, &error))?;
        let given = given.iter().map(|path| paths::identity(path)).collect();
        let results = Self {
            path: path.to_owned(),
            file,
            header,
            given,
            by_exec_path: BTreeMap::new(),
            results: 0,
            unfinished: 0,
        };
        results.append(&results.header)?;
        Ok(results)
    }

    pub fn plan(&mut self, plan: Plan) -> io::Result<()> {
        self.unfinished = plan.tests;
        self.append(&Line::Plan(plan))
    }

    pub fn add_finished(&mut self, record: &Record) -> io::Result<()> {
        self.add(record)?;
        self.unfinished = self.unfinished.saturating_sub(1);
        Ok(())
    }

    pub fn end(&self, seconds: f64, errors: usize) -> io::Result<()> {
        self.append(&Line::End(End { seconds, results: self.results, unfinished: self.unfinished, errors }))
    }

    fn append(&self, line: &impl Serialize) -> io::Result<()> {
        let line = text::printable(serde_json::to_string(line)? + "\n");
        (&self.file).write_all(line.as_bytes()).map_err(|error| failure(&self.path, &error))
    }

    fn add(&mut self, record: &Record) -> io::Result<()> {
        let Record { test, result } = record;
        // A GoogleTest shard's tests take its place.
        if let Some(parts) = result.extras.as_ref().and_then(|extras| extras.parts.as_ref()) {
            return parts.iter().try_for_each(|part| self.add(part));
        }
        let rounded = |seconds: f64| (seconds * 1e4).round() / 1e4;
        let entry = Entry {
            name: test.name(),
            code: result.code.name().to_owned(),
            seconds: rounded(result.seconds()),
            at: result
                .span
                .filter(|_| result.code != Code::Unsupported)
                .map(|span| (rounded(seconds_since_1970(span.start) - self.header.started), span.worker)),
            failure: result.code.is_failure().then(|| Box::new(self.failure_entry(record))),
        };
        self.results += 1;
        self.append(&Line::Test(entry))
    }

    fn failure_entry(&mut self, Record { test, result }: &Record) -> FailureEntry {
        let suite = &test.suite;
        let by_exec_path = *self.by_exec_path.entry(suite.id).or_insert_with(|| {
            let exec_root = paths::identity(&suite.exec_root);
            self.given.iter().any(|given| given.starts_with(&exec_root))
        });
        let selector = if by_exec_path { suite.exec_path(&test.path) } else { test.source_path() };
        let selector = selector.strip_prefix(text::to_path(&self.header.root)).unwrap_or(&selector);
        let is_source = !matches!(test.kind, Kind::GoogleTest(_));
        FailureEntry {
            attempts: result.attempts,
            file: text::from_os(test.file()),
            digest: is_source.then(|| std::fs::read(test.file()).ok()).flatten().map(digest),
            select: test
                .triple
                .iter()
                .map(|triple| format!("--triple={triple}"))
                .chain([text::from_os(selector)])
                .collect(),
            source_root: text::from_os(&suite.source_root),
            exec_root: text::from_os(&suite.exec_root),
            output: result.output.clone(),
        }
    }
}

fn failure(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot write {}: {}", path.display(), text::cause(error)))
}
