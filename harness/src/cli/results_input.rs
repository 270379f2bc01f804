//! The arguments that name result files and a history, which `premerge` and `report` share.

use anyhow::Result;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches};
use premerge::input::{self, Expectations, Source};
use premerge::platform::{Incomplete, Platform};
use results::formats::native::check_platform_name;
use suite::diagnostics::say;
use system::text;

use super::premerge::AdviceFlags;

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
                platform: earlier.checked_sub(1).map(|last| self.platform[last].clone()),
            }
        };
        let sources: Vec<Source> = self.files.iter().zip(positions("files")).map(source).collect();
        let mut platforms = input::read(&sources, expectations)?;
        // A platform whose pattern matched no file is still expected.
        for name in &self.platform {
            if !platforms.iter().any(|platform| platform.name == *name) {
                say_safely(&format!("warning: no file comes after --platform {name}"));
                let problems = vec![Incomplete::NoFiles];
                platforms.push(Platform { name: name.clone(), problems, ..Platform::default() });
            }
        }
        Ok(platforms)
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
    /// These are only some of the shards; another job checks that they all ran, and ran tests
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    advice: AdviceFlags,
}

impl InputFlags {
    /// Whether `path` is one of the files to read, or in one of the folders.
    pub fn includes(&self, path: &std::path::Path) -> bool {
        let named = self.files.files.iter().chain(self.advice.files());
        let real = system::paths::real;
        named.map(|name| real(&text::to_path(name))).any(|input| real(path).starts_with(input))
    }

    /// The results, with advice if a history is given.
    pub fn read(&self, matches: &ArgMatches) -> Result<Vec<Platform>> {
        let expected = Expectations { platforms: self.expect.clone(), exit_code: self.exit_code };
        let mut platforms = self.files.read(matches, &expected)?;
        if self.partial {
            platforms.iter_mut().for_each(input::allow_missing_shards);
        }
        self.advice.advise(&mut platforms)?;
        Ok(platforms)
    }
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
