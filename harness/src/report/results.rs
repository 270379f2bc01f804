//! Writes the `--results` file as the events of a run arrive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use results::formats::RunStatus;
use results::formats::native::{
    End, Entry, FailureEntry, Header, Line, Plan, digest, seconds_since_1970,
};
use runner::events::{Code, Record};
use serde::Serialize;
use suite::discovery::Kind;
use system::output_file::OutputFile;
use system::{paths, text};

#[derive(Debug, Clone)]
pub struct ResultsOptions {
    pub file: OutputFile,
    pub platform: Option<String>,
    /// The paths on the command line.
    pub given: Vec<PathBuf>,
    /// The flags that a test needs to run again as it did.
    pub flags: Vec<String>,
}

impl ResultsOptions {
    /// A failure is compared by all that it printed. Where output is cut depends on the length of
    /// the paths in it, so the usual limit would make long failures look new.
    pub const OUTPUT_LIMIT: usize = 512 << 10;
}

pub struct ResultsFile {
    path: OutputFile,
    file: File,
    header: Header,
    given: Vec<PathBuf>,
    /// By suite: whether it was reached through its build folder, as LLVM's must be.
    by_exec_path: BTreeMap<usize, bool>,
    results: usize,
}

impl ResultsFile {
    pub fn create(options: &ResultsOptions) -> io::Result<Self> {
        let ResultsOptions { file, platform, given, flags } = options.clone();
        let results = Self {
            file: file.create()?,
            path: file,
            header: Header { platform, flags, ..premerge::git::describe_run(&given) },
            given: given.iter().map(|path| paths::identity(path)).collect(),
            by_exec_path: BTreeMap::new(),
            results: 0,
        };
        results.append(&results.header)?;
        Ok(results)
    }

    pub fn plan(&self, plan: Plan) -> io::Result<()> {
        self.append(&Line::Plan(plan))
    }

    pub fn end(&self, seconds: f64, status: RunStatus) -> io::Result<()> {
        let RunStatus { unfinished, errors, .. } = status;
        self.append(&Line::End(End { seconds, results: self.results, unfinished, errors }))
    }

    fn append(&self, line: &impl Serialize) -> io::Result<()> {
        let line = text::printable(serde_json::to_string(line)? + "\n");
        (&self.file).write_all(line.as_bytes()).map_err(|error| self.path.error(error).into())
    }

    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        let Record { test, result } = record;
        // A GoogleTest shard's tests take its place.
        if result.cases.is_some() {
            return record.parts().iter().try_for_each(|part| self.add(part));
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
            output: result.text(),
        }
    }
}
