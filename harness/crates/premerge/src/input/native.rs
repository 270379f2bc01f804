//! Reads rlit's own result file.

use std::io::{self, BufRead};

use results::formats::native::{Entry, FailureEntry, Header, Line, VERSION};

use super::reproduce::command;
use super::{Part, next_line};
use crate::model::{Case, Failure, Location, Outcome, Slot, check_platform_name};
use crate::signature::Places;
use crate::{counted, git, log};

pub fn read(reader: &mut dyn BufRead, part: &mut Part) -> io::Result<()> {
    let mut line = Vec::new();
    next_line(reader, &mut line)?;
    let header = header(&line).map_err(|cause| io::Error::other(format!("line 1: {cause}")))?;
    let header = part.header.insert(header);
    if header.flags.iter().any(|flag| flag == "--no-execute") {
        return Err(io::Error::other("the run had --no-execute, so its passes mean nothing"));
    }
    let (mut planned, mut end) = (None, None);
    let mut number = 1;
    while next_line(reader, &mut line)? {
        number += 1;
        match serde_json::from_slice(&line) {
            _ if end.is_some() => {
                return Err(io::Error::other(format!(
                    "line {number}: there is more after the run's end"
                )));
            }
            Ok(Line::Plan(plan)) if plan.no_execute => {
                return Err(io::Error::other(
                    "the run had --no-execute, so its passes mean nothing",
                ));
            }
            Ok(Line::Plan(plan)) => (planned, part.shard) = (Some(plan.tests), plan.shard),
            Ok(Line::Test(entry)) => part.cases.push(case(entry, header)),
            Ok(Line::End(last)) => end = Some(last),
            Err(_) if !line.ends_with(b"\n") => break,
            Err(error) => {
                return Err(io::Error::other(format!(
                    "line {number}: {}",
                    without_position(&error)
                )));
            }
        }
    }
    let results = counted(part.cases.len(), "result");
    let problem = match (planned, end) {
        (None, _) => "the run ended before its first test".to_owned(),
        (Some(planned), None) => {
            format!(
                "the file is truncated after {results} of {planned}; the run may have been killed"
            )
        }
        (Some(planned), Some(end)) if end.unfinished > 0 => {
            format!(
                "the run was cut short, and {} of {planned} did not finish",
                counted(end.unfinished, "test")
            )
        }
        (_, Some(end)) if end.errors > 0 => {
            format!("the run had {} outside its tests", counted(end.errors, "error"))
        }
        (_, Some(end)) if end.results != part.cases.len() => {
            format!("the file has {results} of the {} written", end.results)
        }
        _ => return Ok(()),
    };
    Err(io::Error::other(problem))
}

fn without_position(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
}

fn header(line: &[u8]) -> Result<Header, String> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        rlit_results: u32,
    }
    let Versioned { rlit_results } =
        serde_json::from_slice(line).map_err(|error| without_position(&error))?;
    if rlit_results != VERSION {
        return Err(format!(
            "the file has version {rlit_results}, and this rlit reads version {VERSION}"
        ));
    }
    let header: Header = serde_json::from_slice(line).map_err(|error| without_position(&error))?;
    check_platform_name(&header.host)?;
    header.platform.as_deref().map(check_platform_name).transpose()?;
    match header.commit.iter().chain(&header.parents).all(|commit| git::is_commit_id(commit)) {
        true => Ok(header),
        false => Err("a commit is not a full hexadecimal id".to_owned()),
    }
}

fn case(entry: Entry, header: &Header) -> Case {
    let Entry { name, code, seconds, at, failure: details } = entry;
    let outcome = match details {
        // A suite's own codes have names that we cannot know.
        None if !["FAIL", "XPASS", "UNRESOLVED", "TIMEOUT"].contains(&code.as_str()) => {
            Outcome::without_failure(&code).unwrap_or(Outcome::Passed)
        }
        details => {
            Outcome::Failed(Box::new(failure(&name, &code, *details.unwrap_or_default(), header)))
        }
    };
    Case {
        slot: at.map(|(start, worker)| Slot { run: 0, worker, start }),
        ..Case::new(name, outcome, seconds)
    }
}

fn failure(name: &str, code: &str, entry: FailureEntry, header: &Header) -> Failure {
    let places = Places::new(&entry.source_root, &entry.exec_root, &header.root);
    let mut failure = Failure::new(name, code, &entry.output, &places);
    if code != "FAIL" {
        failure.log.insert_str(0, &format!("{}\n", log::prefix(code, 80)));
    }
    let arguments = header.flags.iter().chain(&entry.select).map(String::as_str);
    failure.reproduce.get_or_insert_with(|| command(["rlit", "-v"].into_iter().chain(arguments)));

    // A check file that the test made is nowhere in the repository.
    let is_made = |location: &Location| {
        location.file.rsplit_once("Output").is_some_and(|(_, own)| own.contains(".tmp"))
    };
    let run_line = || Location {
        file: entry.file.clone(),
        line: log::failing_step(&failure.log).run_line.unwrap_or(1),
    };
    let location =
        failure.location.take().filter(|location| !is_made(location)).unwrap_or_else(run_line);
    let inside =
        location.file.strip_prefix(&header.root).and_then(|rest| rest.strip_prefix(['/', '\\']));
    failure.location = Some(Location {
        file: inside.unwrap_or(&location.file).replace('\\', "/"),
        line: location.line,
    });
    failure.files.push(entry.file.replace('\\', "/"));
    (failure.digest, failure.was_retried) = (entry.digest, entry.attempts > 1);
    failure
}
