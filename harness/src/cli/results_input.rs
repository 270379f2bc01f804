//! The arguments that name result files and a history, which `premerge` and `report` share.

use anyhow::{Context, Result, anyhow};
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches};
use premerge::advice::{self, Change};
use premerge::git::Repository;
use premerge::history::{History, Policy};
use premerge::input::{self, Expectations, Source};
use premerge::platform::Platform;
use results::formats::native::check_platform_name;
use suite::diagnostics::say;
use system::text;

/// The flags, and the matches of the innermost subcommand, which say where each argument stood.
pub fn parse<Flags: CommandFactory + FromArgMatches>(
    args: Vec<String>,
) -> Result<(Flags, ArgMatches)> {
    let matches = Flags::command().try_get_matches_from(args)?;
    let innermost = matches.subcommand().map_or(&matches, |(_, inner)| inner).clone();
    Ok((Flags::from_arg_matches(&matches)?, innermost))
}

#[derive(Debug, Args)]
pub struct FileFlags {
    /// rlit's results, JUnit XML, lit's JSON, ninja logs, or folders of them
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,
    /// The platform of the files that follow [default: what they say, or this machine's]
    #[arg(long, value_name = "NAME", value_parser = check_platform_name)]
    platform: Vec<String>,
}

impl FileFlags {
    pub fn read(&self, matches: &ArgMatches, expectations: &Expectations) -> Result<Vec<Platform>> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let source = |(file, position): (&String, usize)| {
            let earlier = positions("platform").filter(|&at| at < position).count();
            Source {
                path: text::to_path(file),
                platform: self.platform.get(earlier.saturating_sub(1)).cloned(),
            }
        };
        let sources: Vec<Source> = self.files.iter().zip(positions("files")).map(source).collect();
        // A platform whose pattern matched no file is still expected.
        let platforms = [&expectations.platforms[..], &self.platform].concat();
        Ok(input::read(&sources, &Expectations { platforms, ..*expectations })?)
    }
}

#[derive(Debug, Args)]
pub struct InputFlags {
    #[command(flatten)]
    files: FileFlags,
    /// Report it if this platform has no results
    #[arg(long, value_name = "NAME", value_parser = check_platform_name)]
    expect: Vec<String>,
    /// The exit code of the command that built and tested
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    exit_code: i32,
    /// Compare failures with main's, as recorded in this database or on this server
    #[arg(long, value_name = "FILE|URL", help_heading = "Advice")]
    history: Option<String>,
    /// The commit of main that the change was tested on [default: the tested commit's first parent]
    #[arg(long, value_name = "COMMIT", requires = "history", help_heading = "Advice")]
    base: Option<String>,
    /// The files that the change edits, one a line [default: ask git]
    #[arg(long, value_name = "FILE", requires = "history", help_heading = "Advice")]
    changed_files: Option<String>,
    /// Give no advice from a commit more than N before the base
    #[arg(long, value_name = "N", default_value_t = Policy::DEFAULT.max_distance, help_heading = "Advice")]
    max_distance: usize,
    /// Forget after N days that a test was flaky
    #[arg(long, value_name = "N", default_value_t = Policy::DEFAULT.flaky_days, help_heading = "Advice")]
    flaky_days: u32,
}

impl InputFlags {
    /// Whether `path` is one of the files to read, or in one of the folders.
    pub fn includes(&self, path: &std::path::Path) -> bool {
        let named = self.files.files.iter().chain(&self.history).chain(&self.changed_files);
        let real = system::paths::real;
        named.map(|name| real(&text::to_path(name))).any(|input| real(path).starts_with(input))
    }

    /// The results, with advice if a history is given.
    pub fn read(&self, matches: &ArgMatches) -> Result<Vec<Platform>> {
        let expected = Expectations { platforms: self.expect.clone(), exit_code: self.exit_code };
        let mut platforms = self.files.read(matches, &expected)?;
        let Some(history) = self.history.as_deref().map(History::at) else { return Ok(platforms) };
        let repository = Repository::around(".".as_ref());
        let resolve = |base: &String| {
            repository
                .resolve(base)
                .with_context(|| format!("--base: git knows no commit {base:?}"))
        };
        let base = self.base.as_ref().map(resolve).transpose()?;
        let files = self.changed_files.as_deref().map(read_lines).transpose()?;
        let change = Change { repository, base, files };
        let policy = Policy { max_distance: self.max_distance, flaky_days: self.flaky_days };
        if let Err(error) = advice::advise_all(&mut platforms, &history, &change, policy) {
            say_safely(&format!("warning: no advice: {error}"));
        }
        Ok(platforms)
    }
}

fn read_lines(file: &str) -> Result<Vec<String>> {
    let bytes = std::fs::read(text::to_path(file))
        .map_err(|error| anyhow!("{file}: {}", text::cause(&error)))?;
    Ok(text::decode_file(&bytes)
        .lines()
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect())
}

/// The text may be a stranger's, and must not start a line or hold a workflow command.
pub fn say_safely(message: &str) {
    say(format_args!("rlit: {}", message.replace(char::is_control, " ").replace("##[", "##\\[")));
}

pub fn warn_of_problems(platforms: &[Platform]) {
    for platform in platforms {
        for problem in &platform.problems {
            say_safely(&format!("warning: {}: {problem}", platform.name));
        }
    }
}
