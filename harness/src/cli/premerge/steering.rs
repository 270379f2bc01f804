//! `rlit premerge health | timeline | quarantine | unquarantine | forget | backup`

use std::fmt::Write;

use anyhow::Result;
use clap::{ArgGroup, Args};
use premerge::history::{
    FailingTest, Forget, HealthQuery, History, Policy, Quarantine, TestRun, TimelineQuery,
    Unquarantine,
};
use serde_json::{Value, json};
use system::text;

use crate::cli::results_input::say_safely;
use crate::report;

/// Of what `--json` prints.
const JSON_VERSION: u32 = 1;

#[derive(Debug, Args)]
struct Scope {
    /// The database, or a server
    #[arg(long, value_name = "FILE|URL")]
    history: String,
    /// Only this platform
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
}

#[derive(Debug, Args)]
pub struct HealthFlags {
    #[command(flatten)]
    scope: Scope,
    /// Forget after N days that a test was flaky
    #[arg(long, value_name = "N", default_value_t = Policy::DEFAULT.flaky_days)]
    flaky_days: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Args)]
pub struct TestFlags {
    /// The test's name as rlit prints it, such as "suite :: folder/a.ll"
    test: String,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Debug, Args)]
pub struct TimelineFlags {
    #[command(flatten)]
    test: TestFlags,
    /// Show at most N runs of each platform
    #[arg(long, value_name = "N", default_value_t = 30)]
    limit: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Args)]
pub struct QuarantineFlags {
    #[command(flatten)]
    test: TestFlags,
    /// The last day, in UTC
    #[arg(long, value_name = "YYYY-MM-DD")]
    until: String,
    /// Why, for comments to repeat
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("runs").required(true).multiple(true)))]
pub struct ForgetFlags {
    /// The run with this number in a timeline
    #[arg(long, value_name = "N", group = "runs")]
    run: Option<i64>,
    /// Every run of the commit whose id starts so
    #[arg(long, value_name = "ID", group = "runs")]
    commit: Option<String>,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Debug, Args)]
pub struct BackupFlags {
    /// The copy, which must not exist yet
    #[arg(value_name = "FILE")]
    copy: String,
    /// The database, or a server
    #[arg(long, value_name = "FILE|URL")]
    history: String,
}

pub fn health(HealthFlags { scope, flaky_days, json }: HealthFlags) -> Result<u8> {
    let query = HealthQuery { platform: scope.platform, flaky_days };
    let health = History::at(&scope.history).ask(&query)?;
    if json {
        return print_json(json!(health));
    }
    let platforms = health.platforms.iter();
    let mut sections: Vec<String> =
        platforms.map(|it| section(&it.heading(), FailingTest::HEADINGS, it.rows())).collect();
    if !health.quarantines.is_empty() {
        let rows = health.quarantines.iter().map(Quarantine::cells).collect();
        sections.push(section("Quarantined", Quarantine::HEADINGS, rows));
    }
    print_sections(&sections)
}

pub fn timeline(
    TimelineFlags { test: TestFlags { test, scope }, limit, json }: TimelineFlags,
) -> Result<u8> {
    let query = TimelineQuery { test, platform: scope.platform, limit };
    let runs = History::at(&scope.history).ask(&query)?;
    if json {
        return print_json(json!({ "runs": runs }));
    }
    let of_platform = |runs: &[TestRun]| {
        section(&runs[0].platform, TestRun::HEADINGS, runs.iter().map(TestRun::cells).collect())
    };
    print_sections(&Vec::from_iter(runs.chunk_by(|a, b| a.platform == b.platform).map(of_platform)))
}

pub fn quarantine(
    QuarantineFlags { test: TestFlags { test, scope }, until, reason }: QuarantineFlags,
) -> Result<u8> {
    let quarantine = Quarantine { test, platform: scope.platform, until, reason };
    let stored = History::at(&scope.history).ask(&quarantine)?;
    say_safely(&format!("quarantined {} until {}", subject(&stored), stored.until));
    Ok(0)
}

pub fn unquarantine(TestFlags { test, scope }: TestFlags) -> Result<u8> {
    let request = Unquarantine { test, platform: scope.platform };
    for lifted in History::at(&scope.history).ask(&request)? {
        say_safely(&format!("lifted the quarantine of {}", subject(&lifted)));
    }
    Ok(0)
}

pub fn forget(ForgetFlags { run, commit, scope }: ForgetFlags) -> Result<u8> {
    let request = Forget { run, commit, platform: scope.platform };
    for it in History::at(&scope.history).ask(&request)? {
        say_safely(&format!("{}: forgot run {} of {:.10}", it.platform, it.run, it.commit));
    }
    Ok(0)
}

pub fn backup(BackupFlags { copy, history }: BackupFlags) -> Result<u8> {
    let size = History::at(&history).back_up(&text::to_path(&copy))?;
    say_safely(&format!("wrote {copy}, {size} bytes"));
    Ok(0)
}

fn subject(Quarantine { test, platform, .. }: &Quarantine) -> String {
    format!("{test} on {}", platform.as_deref().unwrap_or("all platforms"))
}

fn print_json(mut object: Value) -> Result<u8> {
    object["version"] = JSON_VERSION.into();
    report::print(&format!("{object:#}\n"))?;
    Ok(0)
}

fn print_sections(sections: &[String]) -> Result<u8> {
    let all = if sections.is_empty() { "No run is recorded.\n" } else { &sections.join("\n") };
    report::print(all)?;
    Ok(0)
}

/// A title, and aligned columns below it. Names may hold anything, so control characters go.
fn section<const N: usize>(title: &str, headings: [&str; N], mut rows: Vec<[String; N]>) -> String {
    if !rows.is_empty() {
        rows.insert(0, headings.map(str::to_owned));
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    // One long name must not push the other rows' cells off the screen.
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(60));
    let mut lines = vec![title.to_owned()];
    for row in &rows {
        let mut line = String::new();
        row.iter().zip(widths).for_each(|(cell, width)| _ = write!(line, "  {cell:width$}"));
        lines.push(line);
    }
    lines.iter().map(|line| line.trim_end().replace(char::is_control, " ") + "\n").collect()
}
