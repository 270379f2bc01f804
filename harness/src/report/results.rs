//! Writes the `--results` file as the events of a run arrive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use results::native::{End, Entry, FailureEntry, Header, Line, Plan, digest, seconds_since_1970};
use runner::events::{Code, Record};
use serde::Serialize;
use sha2::{Digest, Sha256};
use suite::discovery::{Kind, Test};
use system::{paths, text};

/// A checksum of test names that does not depend on their order.
pub fn sum_of<'a>(tests: impl IntoIterator<Item = &'a Test>) -> u32 {
    let hash = |test: &Test| {
        let digest = Sha256::digest(test.name());
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
    };
    tests.into_iter().map(hash).fold(0, u32::wrapping_add)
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
        self.append(&Line::End(End {
            seconds,
            results: self.results,
            unfinished: self.unfinished,
            errors,
        }))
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
            at: result.span.filter(|_| result.code != Code::Unsupported).map(|span| {
                (rounded(seconds_since_1970(span.start) - self.header.started), span.worker)
            }),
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
