//! Reads result files of every kind, and merges them by platform.
//!
//! The files may come from a stranger's pull request. A file that cannot be read is a problem to
//! report, never a reason to report nothing.

mod junit;
mod lit_json;
mod merge;
mod native;
mod ninja;
mod reproduce;
mod shards;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use results::formats::native::{Header, ShardPlan};
use system::text;

use super::model::{Case, Platform, host_platform};
use super::{Error, Result};

const MAX_LINE: u64 = 256 << 20;
const MAX_FOLDER_DEPTH: usize = 8;

/// A file, or a folder of files.
pub struct Source {
    pub path: PathBuf,
    pub platform: Option<String>,
}

/// What the user knows that the files do not say.
#[derive(Default)]
pub struct Expectations {
    pub platforms: Vec<String>,
    /// Of the command that built and tested.
    pub exit_code: i32,
}

/// The contents of one file.
#[derive(Default)]
struct Part {
    header: Option<Header>,
    shard: Option<ShardPlan>,
    cases: Vec<Case>,
    build_errors: Vec<Case>,
    /// Build steps that failed by running lit.
    test_steps: Vec<Case>,
    problems: Vec<String>,
}

pub fn read(sources: &[Source], expectations: &Expectations) -> Result<Vec<Platform>> {
    let mut parts = Vec::new();
    for source in sources {
        for path in files_of(&source.path, MAX_FOLDER_DEPTH) {
            let part = read_file(&path);
            let own = part.header.as_ref().and_then(|header| header.platform.clone());
            if let Some((own, given)) =
                own.as_ref().zip(source.platform.as_ref()).filter(|(own, given)| own != given)
            {
                return Err(Error(format!(
                    "{}: these are the results of {own:?}, not of {given:?}",
                    path.display()
                )));
            }
            let host = part.header.as_ref().map(|header| header.host.clone());
            parts.push((own.or_else(|| source.platform.clone()).or(host), part));
        }
    }
    // A file that does not say where it is from, such as a build log, goes with the others if they agree.
    let named: HashSet<&String> = parts.iter().filter_map(|(name, _)| name.as_ref()).collect();
    let default = match (Vec::from_iter(named).as_slice(), expectations.platforms.as_slice()) {
        ([only], _) => (*only).clone(),
        ([], [first, ..]) => first.clone(),
        _ => host_platform(),
    };
    let mut by_platform: IndexMap<String, Vec<Part>> =
        expectations.platforms.iter().map(|name| (name.clone(), Vec::new())).collect();
    for (name, part) in parts {
        by_platform.entry(name.unwrap_or_else(|| default.clone())).or_default().push(part);
    }
    if by_platform.is_empty() {
        by_platform.insert(default, Vec::new());
    }
    let mut platforms: Vec<Platform> =
        by_platform.into_iter().map(|(name, parts)| merge::merge(name, parts)).collect();
    if expectations.exit_code != 0 && platforms.iter().all(Platform::is_green) {
        let problem = format!(
            "No test failed, but another part of the build did (exit code {}).",
            expectations.exit_code
        );
        platforms.iter_mut().for_each(|platform| platform.problems.push(problem.clone()));
    }
    Ok(platforms)
}

/// Each test's seconds in the results at `path`. Times only steer the shards, so what cannot be
/// read is passed over.
pub fn recorded_times(path: &Path, own_platform: &str) -> HashMap<String, f64> {
    let source = Source { path: path.to_owned(), platform: None };
    let mut platforms = read(&[source], &Expectations::default()).unwrap_or_default();
    // The last time given for a test wins, and another platform's is better than none.
    platforms.sort_by_key(|platform| platform.name == own_platform);
    let cases = platforms.into_iter().flat_map(|platform| platform.cases);
    cases.map(|case| (case.name, case.seconds)).collect()
}

/// In a folder, links are left alone: an artifact must not make us read this machine's files.
fn files_of(path: &Path, depth: usize) -> Vec<PathBuf> {
    let Some(entries) = std::fs::read_dir(path).ok().filter(|_| depth > 0) else {
        return vec![path.to_owned()];
    };
    let is_plain = |entry: &std::fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_file() || kind.is_dir())
    };
    let mut paths: Vec<PathBuf> =
        entries.flatten().filter(is_plain).map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| files_of(path, depth - 1)).collect()
}

fn read_file(path: &Path) -> Part {
    let mut part = Part::default();
    let outcome = File::open(path)
        .and_then(|file| read_any(&mut BufReader::with_capacity(1 << 16, file), &mut part));
    part.problems.extend(outcome.err().map(|error| text::cause(&error)));
    for problem in &mut part.problems {
        *problem = format!("{}: {problem}.", path.display());
    }
    part
}

fn read_any(reader: &mut dyn BufRead, part: &mut Part) -> io::Result<()> {
    if reader.fill_buf()?.starts_with(b"\xef\xbb\xbf") {
        reader.consume(3);
    }
    let start = reader.fill_buf()?;
    if text::looks_like_utf16(start) {
        return Err(io::Error::other("the file is in UTF-16; save it as UTF-8"));
    }
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_native = memchr::memmem::find(first_line, b"\"rlit_results\":").is_some();
    match start.trim_ascii_start().first() {
        None => Err(io::Error::other("the file is empty")),
        Some(b'{') if is_native => native::read(reader, part),
        Some(b'{') => lit_json::read(reader, part),
        Some(b'<') => junit::read(reader, part),
        Some(_) => ninja::read(reader, part),
    }
}

/// False at the end of the file.
fn next_line(reader: &mut dyn BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    match reader.take(MAX_LINE).read_until(b'\n', line)? as u64 {
        MAX_LINE => {
            Err(io::Error::other(format!("a line is over the limit of {} MiB", MAX_LINE >> 20)))
        }
        length => Ok(length > 0),
    }
}
