//! Finds and reads result files, and sorts them by platform.
//!
//! The files may come from a stranger's pull request. A file that cannot be read is a problem to
//! report, never a reason to report nothing.

mod build;
mod merge;
mod shards;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use results::formats::{self, Report};
use system::host;
use system::output_file::OutputFile;
use walkdir::WalkDir;

use self::merge::InputFile;
pub use self::shards::allow_missing_shards;
use crate::page;
use crate::platform::Platform;

const MAX_FOLDER_DEPTH: usize = 8;
/// Among the flags of a results file, it tells that failed tests did not fail the run.
pub const IGNORE_FAIL: &str = "--ignore-fail";

/// A file, or a folder of files, and the platform that the user gave it.
pub struct Source {
    pub path: PathBuf,
    pub platform: Option<String>,
}

/// What the user knows that the files do not say.
#[derive(Default)]
pub struct Expectations {
    /// Each of these is reported, even with no files.
    pub platforms: Vec<String>,
    /// Of the command that built and tested.
    pub exit_code: i32,
}

/// A file names another platform than the one that it was given for.
#[derive(Debug, thiserror::Error)]
#[error("{}: these are the results of {own:?}, not of {given:?}", path.display())]
pub struct WrongPlatform {
    path: PathBuf,
    own: String,
    given: String,
}

/// Gives at least one platform.
pub fn read(sources: &[Source], expected: &Expectations) -> Result<Vec<Platform>, WrongPlatform> {
    let mut files = Vec::new();
    // The platforms of the files that were given none, in all and in each folder.
    let (mut named, mut named_in) = (IndexSet::new(), HashMap::<PathBuf, IndexSet<String>>::new());
    for source in sources {
        for path in files_in(&source.path) {
            let report = match File::open(&path) {
                Ok(file) => formats::read(file),
                Err(error) => Report { problems: vec![error.into()], ..Report::default() },
            };
            let file = InputFile::new(path, report);
            let name = platform_of(&file, source.platform.as_ref())?;
            if let Some(name) = name.as_ref().filter(|_| source.platform.is_none()) {
                named.insert(name.clone());
                named_in.entry(folder_of(&file).to_owned()).or_default().insert(name.clone());
            }
            files.push((name, file));
        }
    }
    // A file that names no platform, such as a build log, goes with the others if they agree.
    let only = |names: &IndexSet<String>| names.first().filter(|_| names.len() == 1).cloned();
    let is_label = |name: &String| sources.iter().any(|it| it.platform.as_ref() == Some(name));
    let unlabelled = expected.platforms.iter().find(|name| !is_label(name));
    let default = (only(&named).or(unlabelled.filter(|_| named.is_empty()).cloned()))
        .unwrap_or_else(host::platform_name);
    let mut by_platform: IndexMap<String, Vec<InputFile>> =
        expected.platforms.iter().map(|name| (name.clone(), Vec::new())).collect();
    for (name, file) in files {
        let name = name.or_else(|| only(named_in.get(folder_of(&file))?));
        by_platform.entry(name.unwrap_or_else(|| default.clone())).or_default().push(file);
    }
    if by_platform.is_empty() {
        by_platform.insert(default, Vec::new());
    }
    let (mut platforms, endings): (Vec<_>, Vec<_>) =
        by_platform.into_iter().map(|(name, files)| merge::merge(name, files)).unzip();
    let exit_code = expected.exit_code;
    if exit_code != 0 && !endings.iter().any(|ending| ending.explains(exit_code)) {
        platforms.iter_mut().for_each(|platform| build::add_exit_code(platform, exit_code));
    }
    Ok(platforms)
}

fn folder_of(file: &InputFile) -> &Path {
    file.path.parent().unwrap_or(&file.path)
}

/// Each test's seconds in the results at `path`. Times only steer the shards, so what cannot be
/// read is passed over.
pub fn recorded_times(path: &Path, own_platform: &str) -> HashMap<String, f64> {
    let source = Source { path: path.to_owned(), platform: None };
    let mut platforms = read(&[source], &Expectations::default()).unwrap_or_default();
    // The last time given for a test wins, and another platform's is better than none.
    platforms.sort_by_key(|platform| platform.name == own_platform);
    let tests = platforms.into_iter().flat_map(|platform| platform.tests);
    tests.map(|test| (test.id.to_string(), test.seconds)).collect()
}

/// The platform that the run was given, or else the one that the file was, or else the run's host.
fn platform_of(file: &InputFile, given: Option<&String>) -> Result<Option<String>, WrongPlatform> {
    let Some(header) = &file.report.header else { return Ok(given.cloned()) };
    match (&header.platform, given) {
        (Some(own), Some(given)) if own != given => {
            Err(WrongPlatform { path: file.path.clone(), own: own.clone(), given: given.clone() })
        }
        (own, given) => Ok(Some(own.as_ref().or(given).unwrap_or(&header.host).clone())),
    }
}

/// Links in a folder are left alone: an artifact must not make rlit read this machine's files. A
/// folder that cannot be entered is given as a file, so that reading it becomes a problem. A
/// page that `rlit report` left there holds no results.
fn files_in(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(path).max_depth(MAX_FOLDER_DEPTH).sort_by_file_name() {
        match entry {
            Ok(entry) => {
                let is_too_deep = entry.file_type().is_dir() && entry.depth() == MAX_FOLDER_DEPTH;
                let is_page = || page::is_page(&OutputFile(entry.path().to_owned()).start());
                if entry.file_type().is_file() && !is_page() || is_too_deep {
                    files.push(entry.into_path());
                }
            }
            Err(error) => files.push(error.path().unwrap_or(path).to_owned()),
        }
    }
    files
}
