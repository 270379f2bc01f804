//! Reads the report of `lit -o`.

use std::io::{self, BufRead};

use serde::Deserialize;

use super::Part;
use super::reproduce::lit_command;
use crate::model::{Case, Failure, Outcome};
use crate::signature::Places;

#[derive(Deserialize)]
struct Report {
    tests: Vec<Converted>,
    #[serde(default)]
    rlit_incomplete: results::formats::RunStatus,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    code: String,
    elapsed: Option<f64>,
    output: Option<String>,
}

/// Converted as it is read, so that only one whole log is in memory at a time.
#[derive(Deserialize)]
#[serde(from = "Entry")]
struct Converted(Case);

impl From<Entry> for Converted {
    fn from(Entry { name, code, elapsed, output }: Entry) -> Self {
        // The report does not say whether a suite's own code is a failure, so it is one.
        let outcome = Outcome::without_failure(&code).unwrap_or_else(|| {
            let mut failure =
                Failure::new(&name, &code, &output.unwrap_or_default(), &Places::default());
            let file_name = failure.title.rsplit('/').next().unwrap_or_default();
            failure.reproduce.get_or_insert_with(|| lit_command(&failure.files, file_name));
            Outcome::Failed(Box::new(failure))
        });
        Self(Case::new(name, outcome, elapsed.unwrap_or(0.0)))
    }
}

pub fn read(reader: &mut dyn BufRead, part: &mut Part) -> io::Result<()> {
    let report: Report = serde_json::from_reader(io::BufReader::new(reader)).map_err(|error| {
        match error.is_eof() {
            true => io::Error::other(format!("the file is truncated at line {}", error.line())),
            false => io::Error::other(format!("not lit's JSON: {error}")),
        }
    })?;
    part.problems.extend(report.rlit_incomplete.problem());
    part.cases = report.tests.into_iter().map(|Converted(case)| case).collect();
    Ok(())
}
