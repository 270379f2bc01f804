//! Hands a run's records to the writer of the `--results` file, with what discovery knows of them.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::path::PathBuf;

use results::formats::RunStatus;
use results::formats::native::{Header, Plan, TestFiles, Writer, digest};
use runner::events::Record;
use suite::discovery::{Kind, Test};
use system::output_file::OutputFile;
use system::{paths, text};

/// What the command line says about the `--results` file.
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

/// The open `--results` file. Its errors name it.
pub struct ResultsFile {
    path: OutputFile,
    writer: Writer<File>,
    locator: TestLocator,
    /// The number of each result that rests on warm starts, by suite and name. It may be corrected.
    warm_results: HashMap<(usize, String), usize>,
}

/// Finds a test's files, and the argument that selects it from the top of the repository.
struct TestLocator {
    root: PathBuf,
    given: Vec<PathBuf>,
    /// By suite: whether it was reached through its build folder, as LLVM's must be.
    by_exec_path: BTreeMap<usize, bool>,
}

impl ResultsFile {
    pub fn create(options: &ResultsOptions) -> io::Result<Self> {
        let ResultsOptions { file: path, platform, given, flags } = options.clone();
        let file = path.create()?;
        let header = Header { platform, flags, ..premerge::git::describe_run(&given) };
        let locator = TestLocator {
            root: text::to_path(&header.root),
            given: given.iter().map(|path| paths::identity(path)).collect(),
            by_exec_path: BTreeMap::new(),
        };
        let writer = Writer::new(file, &header).map_err(|error| path.error(error))?;
        Ok(Self { path, writer, locator, warm_results: HashMap::new() })
    }

    pub fn plan(&mut self, plan: Plan) -> io::Result<()> {
        self.writer.plan(plan).map_err(|error| self.path.error(error).into())
    }

    pub fn add(&mut self, record: &Record, is_correction: bool) -> io::Result<()> {
        let key = || (record.test.suite.id, record.test.name());
        let replaces = is_correction.then(|| self.warm_results.remove(&key())).flatten();
        for part in record.parts().iter() {
            let files = || self.locator.files(&record.test, part.result.code.is_failure());
            let added = self.writer.add(&part.id(), &part.result, replaces, files);
            let number = added.map_err(|error| self.path.error(error))?;
            if part.result.starts.warm > 0 {
                self.warm_results.insert(key(), number);
            }
        }
        Ok(())
    }

    pub fn end(&mut self, seconds: f64, status: RunStatus) -> io::Result<()> {
        self.writer.end(seconds, status).map_err(|error| self.path.error(error).into())
    }
}

impl TestLocator {
    fn files(&mut self, test: &Test, has_failed: bool) -> TestFiles {
        let suite = &test.suite;
        let by_exec_path = *self.by_exec_path.entry(suite.id).or_insert_with(|| {
            let exec_root = paths::identity(&suite.exec_root);
            self.given.iter().any(|given| given.starts_with(&exec_root))
        });
        let path = match &test.kind {
            // A case cannot be selected. Its name has a `./` only if a folder led to its program.
            Kind::GoogleTest(program) if test.path.split('/').any(|part| part == ".") => {
                program.path.with_file_name("").components().collect()
            }
            Kind::GoogleTest(program) => program.path.clone(),
            _ if by_exec_path => suite.exec_path(&test.path),
            _ => test.source_path(),
        };
        let path = text::from_os(path.strip_prefix(&self.root).unwrap_or(&path));
        let path = if path.is_empty() { ".".to_owned() } else { path };
        let triple = test.triple.iter().map(|triple| format!("--triple={triple}"));
        let needs_digest = has_failed && !matches!(test.kind, Kind::GoogleTest(_));
        TestFiles {
            file: text::from_os(test.file()),
            digest: needs_digest.then(|| std::fs::read(test.file()).ok()).flatten().map(digest),
            select: triple.chain([path]).collect(),
            source_root: text::from_os(&suite.source_root),
            exec_root: text::from_os(&suite.exec_root),
        }
    }
}
