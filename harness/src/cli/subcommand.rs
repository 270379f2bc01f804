//! The names of rlit's other commands.

use clap::ValueEnum;

/// Only the first argument can be one of these, so a folder of such a name is written `./name`.
#[derive(Clone, Copy, ValueEnum)]
pub enum Subcommand {
    /// Print a shell's tab completions for rlit
    Completions,
    /// Show the tools and features that a suite finds and lacks
    Doctor,
    /// List CUDA devices, and check CUDA programs for leaks
    Gpu,
    /// Start a suite, with an example test
    Init,
    /// Print a Python script that starts rlit, for CMake
    Launcher,
    /// Find checks that can never fail
    Lint,
    /// Tell a pull request's author which failures are theirs
    Premerge,
    /// Write results as an HTML page
    Report,
}

impl Subcommand {
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, false).ok()
    }

    /// Each, with its name and its line of help.
    pub fn all() -> impl Iterator<Item = (Self, String, String)> {
        Self::value_variants().iter().filter_map(|&subcommand| {
            let value = subcommand.to_possible_value()?;
            Some((subcommand, value.get_name().to_owned(), value.get_help()?.to_string()))
        })
    }
}
