//! Reads result files of every kind, and merges them by platform.
//!
//! The files may come from a stranger's pull request. A file that cannot be read is a problem to
//! report, never a reason to report nothing.

mod junit;
mod lit_json;
mod native;
mod ninja;
mod shards;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::model::{Case, Outcome, Platform, host_platform};
use super::{Error, Result, counted};
use crate::report::results::{Header, ShardPlan};
use crate::text;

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
        by_platform.into_iter().map(|(name, parts)| merge(name, parts)).collect();
    if expectations.exit_code != 0 && platforms.iter().all(Platform::is_green) {
        let problem = format!(
            "No test failed, but another part of the build did (exit code {}).",
            expectations.exit_code
        );
        platforms.iter_mut().for_each(|platform| platform.problems.push(problem.clone()));
    }
    Ok(platforms)
}

/// In a folder, links are left alone: an artifact must not make us read this machine's files.
fn files_of(path: &Path, depth: usize) -> Vec<PathBuf> {
    let Some(entries) = std::fs::read_dir(path).ok().filter(|_| depth > 0) else {
        return vec![path.to_owned()];
    };
    let is_plain =
        |entry: &std::fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_file() || kind.is_dir());
    let mut paths: Vec<PathBuf> = entries.flatten().filter(is_plain).map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| files_of(path, depth - 1)).collect()
}

fn read_file(path: &Path) -> Part {
    let mut part = Part::default();
    let outcome =
        File::open(path).and_then(|file| read_any(&mut BufReader::with_capacity(1 << 16, file), &mut part));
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
        MAX_LINE => Err(io::Error::other(format!("a line is over the limit of {} MiB", MAX_LINE >> 20))),
        length => Ok(length > 0),
    }
}

fn merge(name: String, parts: Vec<Part>) -> Platform {
    let mut platform = Platform { name, ..Platform::default() };
    platform.problems = shards::problems(parts.iter().filter_map(|part| part.shard));
    let failed_runs =
        parts.iter().filter(|part| part.cases.iter().any(|case| case.failure().is_some())).count();
    let (mut cases, mut test_steps) = (Vec::new(), Vec::new());
    let has_files = !parts.is_empty();
    for mut part in parts {
        if let Some(header) = part.header {
            part.cases
                .iter_mut()
                .flat_map(|case| &mut case.slot)
                .for_each(|slot| slot.run = platform.starts.len());
            platform.starts.push(header.started);
            if platform.commit.is_none() {
                (platform.commit, platform.parents) = (header.commit, header.parents);
            } else if header.commit.is_some() && header.commit != platform.commit {
                platform.has_several_commits = true;
                part.problems.push("The result files are of different commits.".to_owned());
            }
        }
        cases.append(&mut part.cases);
        test_steps.append(&mut part.test_steps);
        platform.build_errors.append(&mut part.build_errors);
        platform.problems.append(&mut part.problems);
    }
    // `check-llvm` fails because its tests did, which is no second failure.
    if test_steps.len() > failed_runs {
        platform.build_errors.append(&mut test_steps);
    }
    platform.cases = without_repeats(cases);
    platform.problems.dedup();
    let counts = platform.counts();
    if counts.passed + counts.failed == 0 {
        platform.problems.push(match (has_files, counts.skipped) {
            (false, _) => "No results arrived from this platform.".to_owned(),
            (_, 0) if !platform.build_errors.is_empty() => {
                "The build failed before running any tests.".to_owned()
            }
            (_, 0) => "No tests ran.".to_owned(),
            (_, skipped) => format!("No tests ran: {} skipped.", counted(skipped, "test")),
        });
    }
    platform
}

/// A test that is reported twice counts once, by its worse outcome. No way of failing is dropped.
fn without_repeats(cases: Vec<Case>) -> Vec<Case> {
    let rank = |case: &Case| match case.outcome {
        Outcome::Skipped => 0,
        Outcome::Passed => 1,
        Outcome::PassedOnRetry => 2,
        Outcome::Failed(_) => 3,
    };
    let mut worst = HashMap::<&str, usize>::with_capacity(cases.len());
    let mut failures = HashSet::new();
    let mut is_kept = vec![false; cases.len()];
    for (at, case) in cases.iter().enumerate() {
        let kept = worst.entry(&case.name).or_insert(at);
        if rank(case) > rank(&cases[*kept]) {
            *kept = at;
        }
        is_kept[at] = case.failure().is_some_and(|failure| failures.insert((&case.name, &failure.signature)));
    }
    worst.into_values().for_each(|at| is_kept[at] = true);
    cases.into_iter().zip(is_kept).filter_map(|(case, is_kept)| is_kept.then_some(case)).collect()
}

/// A command that a shell takes word for word.
fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(text::shell_word).collect::<Vec<_>>().join(" ")
}

/// For a test of lit's: by its file, if the failing command names that.
fn lit_command(files: &[String], file_name: &str) -> String {
    let file_name = file_name.split(" [").next().unwrap_or(file_name);
    match files.iter().find(|file| file.strip_suffix(file_name).is_some_and(|folder| folder.ends_with('/'))) {
        Some(file) => command(["llvm-lit", "-v", file]),
        None => command(["llvm-lit", "-v", "--filter", &format!("{}$", regex::escape(file_name)), "."]),
    }
}
