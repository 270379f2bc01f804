//! A report that is written to a file when the run ends, however it ends.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use runner::events::{Code, Event, Record};
use system::text;

use super::{Reporter, json, junit, resultdb, time_trace};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Json,
    Junit,
    ResultDb,
    TimeTrace,
}

#[derive(Debug, Clone, Copy)]
pub struct FileOptions {
    pub only_failures: bool,
    /// Then the other shards' tests are left out, so that merged reports have each test once.
    pub is_shard: bool,
    pub unique_name: bool,
}

pub struct ReportFile {
    format: FileFormat,
    options: FileOptions,
    path: PathBuf,
    file: File,
    /// The names of selected tests that exclude themselves, as XFAIL ones may.
    excluded_here: HashSet<String>,
}

impl ReportFile {
    /// Opens the file at once: a bad path should not cost a whole run, nor an old report outlive a killed one.
    pub fn create(format: FileFormat, path: &Path, options: FileOptions) -> io::Result<Self> {
        let opened = if options.unique_name {
            create_unique(path)
        } else {
            File::create(path).map(|file| (file, path.to_owned()))
        };
        let (file, path) = opened.map_err(|error| failure(path, &error))?;
        Ok(Self { format, options, path, file, excluded_here: HashSet::new() })
    }

    fn write(&self, records: &[Record], seconds: f64) -> io::Result<()> {
        let is_elsewhere = |record: &Record| {
            self.options.is_shard
                && record.result.code == Code::Excluded
                && !self.excluded_here.contains(&record.test.name())
        };
        let is_wanted = |record: &&Record| {
            !is_elsewhere(record)
                && (!self.options.only_failures || record.result.code.is_failure())
        };
        let records: Vec<&Record> = records.iter().filter(is_wanted).collect();
        let mut out = BufWriter::new(&self.file);
        match self.format {
            FileFormat::Json => json::write(&mut out, &records, seconds),
            FileFormat::Junit => junit::write(&mut out, records, seconds),
            FileFormat::ResultDb => resultdb::write(&mut out, &records, seconds),
            FileFormat::TimeTrace => time_trace::write(&mut out, &records),
        }?;
        out.flush()
    }
}

impl Reporter for ReportFile {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::TestFinished(record) if record.result.code == Code::Excluded => {
                _ = self.excluded_here.insert(record.test.name())
            }
            Event::Finished { records, seconds } => {
                self.write(records, *seconds).map_err(|error| failure(&self.path, &error))?
            }
            _ => {}
        }
        Ok(())
    }
}

fn failure(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot write {}: {}", path.display(), text::cause(error)))
}

/// `results.xml` becomes `results.SOMETHING.xml`.
fn create_unique(path: &Path) -> io::Result<(File, PathBuf)> {
    let prefix = text::from_os(path.file_stem().unwrap_or_default()) + ".";
    let suffix = path
        .extension()
        .map_or_else(String::new, |extension| format!(".{}", text::from_os(extension)));
    let folder = system::paths::absolute(path);
    let file = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(&suffix)
        .tempfile_in(folder.parent().unwrap_or(&folder))?;
    Ok(file.keep()?)
}
