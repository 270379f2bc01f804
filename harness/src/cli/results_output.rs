//! A run's side of premerge: the result file that it writes, and the times that balance its shards.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use clap::Args;
use premerge::git::Repository;
use premerge::input::{self, Expectations, Source};
use premerge::model::{check_platform_name, host_platform};
use results::native::{self, Header, Plan, ShardPlan};
use runner::events::Event;
use suite::config::Settings;
use suite::diagnostics::Diagnostics;
use suite::discovery::balance::{self, RecordedTimes};
use suite::discovery::{Shard, Test};
use system::{paths, text};

use crate::report::Reporter;
use crate::report::results::{self as results_file, ResultsFile};

/// A failure is compared by all that it printed. Where output is cut depends on the length of the
/// paths in it, so the usual limit would make long failures look new.
const OUTPUT_LIMIT: usize = 512 << 10;

#[derive(Debug, Args)]
#[command(next_help_heading = "Premerge")]
pub struct ResultsFlags {
    /// Write results for `rlit premerge` and `rlit report`, as each test ends
    #[arg(long, value_name = "FILE")]
    results: Option<String>,
    /// Label the results [default: this machine's, such as "Linux x64"]
    #[arg(long, value_name = "NAME", value_parser = check_platform_name)]
    platform: Option<String>,
    /// Balance the shards by the times in an earlier run's results, a file or a folder of them
    #[arg(long, value_name = "PATH", requires = "num_shards")]
    shard_times: Option<String>,
}

pub struct ResultsOutput {
    file: Option<ResultsFile>,
    times: Option<RecordedTimes>,
    shard: Option<ShardPlan>,
    diagnostics: Arc<Diagnostics>,
}

impl ResultsOutput {
    pub fn open(
        flags: &ResultsFlags,
        given: &[PathBuf],
        settings: &mut Settings,
        diagnostics: &Arc<Diagnostics>,
    ) -> io::Result<Self> {
        // Read first, since the new results may take the place of the old.
        let times = flags.shard_times.as_deref().map(|path| {
            recorded_times(path, &flags.platform.clone().unwrap_or_else(host_platform))
        });
        let file = flags.results.as_ref().map(|path| {
            let header = header(flags, given, settings);
            settings
                .params
                .entry("output_limit".to_owned())
                .or_insert_with(|| OUTPUT_LIMIT.to_string());
            ResultsFile::create(&text::to_path(path), header, given)
        });
        Ok(Self {
            file: file.transpose()?,
            times,
            shard: None,
            diagnostics: Arc::clone(diagnostics),
        })
    }

    /// The positions, out of `all`, of the shard's tests.
    pub fn take_shard(&mut self, shard: Shard, tests: &[Test], all: &[usize]) -> Vec<usize> {
        let own = self
            .times
            .as_ref()
            .map_or_else(|| shard.take(all), |times| balance::take(shard, tests, all, times));
        let Shard { number, count } = shard;
        self.diagnostics.note(match &self.times {
            None => shard.describe(own.len(), all.len()),
            Some(times) => {
                let timed = all.iter().filter(|&&at| times.contains_key(&tests[at].name())).count();
                format!(
                    "Selecting shard {number}/{count} = size {}/{}, balanced by the times of {timed} tests",
                    own.len(),
                    all.len()
                )
            }
        });
        let sum_of =
            |positions: &[usize]| results_file::sum_of(positions.iter().map(|&at| &tests[at]));
        self.shard = self.file.as_ref().map(|_| ShardPlan {
            number,
            count,
            sum: sum_of(&own),
            sum_of_all: sum_of(all),
        });
        own
    }

    /// A shard with no tests is not a missing one.
    pub fn report_no_tests(&mut self) -> io::Result<()> {
        self.report(&Event::Started { tests: &[], discovered: 0, workers: 0 })?;
        self.report(&Event::Finished { records: &[], seconds: 0.0 })
    }
}

impl Reporter for ResultsOutput {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match (&mut self.file, event) {
            (Some(file), Event::Started { tests, .. }) => {
                file.plan(Plan { tests: tests.len(), shard: self.shard })
            }
            (Some(file), Event::TestFinished(record)) => file.add_finished(record),
            (Some(file), Event::Finished { seconds, .. }) => {
                file.end(*seconds, self.diagnostics.errors())
            }
            _ => Ok(()),
        }
    }
}

/// Times only steer the shards, so what cannot be read is passed over.
fn recorded_times(path: &str, own_platform: &str) -> RecordedTimes {
    let source = Source { path: text::to_path(path), platform: None };
    let mut platforms = input::read(&[source], &Expectations::default()).unwrap_or_default();
    // The last time given for a test wins, and another platform's is better than none.
    platforms.sort_by_key(|platform| platform.name == own_platform);
    platforms
        .into_iter()
        .flat_map(|platform| platform.cases)
        .map(|case| (case.name, case.seconds))
        .collect()
}

fn header(flags: &ResultsFlags, given: &[PathBuf], settings: &Settings) -> Header {
    let here = paths::absolute(".".as_ref());
    let checkout = |path: &PathBuf| {
        let repository = Repository::around(&paths::absolute(path));
        repository.top().map(|top| (repository, top))
    };
    let (repository, top) = given.iter().take(1).chain([&here]).find_map(checkout).unzip();
    let commit = repository.as_ref().and_then(|repository| repository.resolve("HEAD"));
    let params = settings.params.iter().map(|(name, value)| format!("-D{name}={value}"));
    let others = (settings.path.iter().map(|folder| format!("--path={folder}")))
        .chain(settings.config_prefix.iter().map(|prefix| format!("--config-prefix={prefix}")))
        .chain(settings.timeout.map(|seconds| format!("--timeout={seconds}")))
        .chain(settings.no_execute.then(|| "--no-execute".to_owned()));
    Header {
        rlit_results: native::VERSION,
        platform: flags.platform.clone(),
        host: host_platform(),
        started: native::seconds_since_1970(SystemTime::now()),
        root: text::from_os(paths::identity(&top.unwrap_or(here))),
        parents: repository
            .zip(commit.as_ref())
            .map(|(repository, commit)| repository.parents(commit))
            .unwrap_or_default(),
        commit,
        flags: params.chain(others).collect(),
    }
}
