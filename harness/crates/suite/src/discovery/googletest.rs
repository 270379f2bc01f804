//! Asks a GoogleTest program how many tests it has, and cuts it into shards.

use std::path::{Path, PathBuf};

use system::capture::Capture;
use system::os::{self, ProcessTree};
use system::{paths, text};

use super::Shard;
use crate::config::{Config, GoogleTestFormat, Loader};

const LARGEST_SHARD: usize = 512;

#[derive(Debug, Clone)]
pub struct GoogleTestProgram {
    pub path: PathBuf,
    /// What the paths of its tests start with.
    pub prefix: String,
    /// The name of the one test that a result is for, which may hold a `/`.
    pub case: Option<String>,
    /// What starts the program.
    pub command: Vec<String>,
    pub shard: Option<Shard>,
    /// Why the program could not list its tests.
    pub fault: Option<String>,
}

pub(super) fn is_program_name(name: &str, format: &GoogleTestFormat) -> bool {
    !name.starts_with('.')
        && format.suffixes.iter().any(|suffix| name.ends_with(suffix))
        && format.prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// The parts to run, each with what its name adds to the program's.
pub(super) fn split(
    path: &Path,
    path_in_suite: &str,
    format: &GoogleTestFormat,
    config: &Config,
    loader: &Loader,
) -> Vec<(String, GoogleTestProgram)> {
    let mut command = format.run_under.clone();
    command.extend(path_in_suite.ends_with(".py").then(|| format.python.clone()));
    command.push(text::from_os(path));
    let counted = count_tests(&command, config);
    let whole = GoogleTestProgram {
        path: path.to_owned(),
        prefix: format!("{path_in_suite}/"),
        case: None,
        command,
        shard: None,
        fault: None,
    };
    match counted {
        Err(fault) => {
            let shown = text::quoted(&text::from_os(path));
            loader
                .diagnostics
                .warning(format_args!("unable to discover google-tests in {shown}: {fault}"));
            vec![(
                "failed_to_discover_tests_from_gtest".to_owned(),
                GoogleTestProgram { fault: Some(fault.to_string()), ..whole },
            )]
        }
        Ok(_) if !loader.settings.gtest_sharding => {
            // lit then names the tests without their program, and without the format's folder.
            let holder = path_in_suite.rsplit_once('/').map_or("", |(holder, _)| holder);
            let above = |folder: &String| {
                holder
                    .strip_suffix(folder.as_str())
                    .filter(|rest| rest.is_empty() || rest.ends_with('/'))
            };
            let prefix =
                format.folders.iter().find_map(above).map_or(whole.prefix.clone(), str::to_owned);
            vec![(String::new(), GoogleTestProgram { prefix, ..whole })]
        }
        Ok(tests) => {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let sizes =
                std::iter::successors(Some(LARGEST_SHARD), |size| (*size > 1).then_some(size / 2));
            let count = sizes
                .map(|size| tests.div_ceil(size))
                .find(|&count| count >= cores)
                .unwrap_or(tests);
            let part = |index: usize| {
                let shard = Some(Shard { number: index + 1, count });
                (format!("{index}/{count}"), GoogleTestProgram { shard, ..whole.clone() })
            };
            (0..count).map(part).collect()
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum ListingError {
    #[error("{}", text::cause(.0))]
    NotStarted(#[from] std::io::Error),
    #[error("--gtest_list_tests exited {status}. Process output: {output}")]
    Failed { status: i32, output: String },
}

fn count_tests(command: &[String], config: &Config) -> Result<usize, ListingError> {
    let args =
        [command, &["--gtest_list_tests".to_owned(), "--gtest_filter=-*DISABLED_*".to_owned()]]
            .concat();
    let program = paths::find_program(&args[0], &config.environment)
        .unwrap_or_else(|| text::to_path(&args[0]));
    let command = os::ProcessSpec {
        program: &program,
        args: &args,
        environment: &config.environment,
        folder: Path::new("."),
    };
    let (mut listing, mut errors) = (Capture::new(64 << 20), Capture::new(4096));
    let tree = ProcessTree::default();
    let ended = os::run_to_end(&tree, &command, &mut listing, Some(&mut errors));
    tree.clear();
    match ended?.status {
        0 => Ok(listing.text().lines().filter(|line| line.starts_with("  ")).count()),
        status => {
            Err(ListingError::Failed { status, output: [listing.text(), errors.text()].concat() })
        }
    }
}
