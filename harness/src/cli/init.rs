//! `rlit init [FOLDER]`: starts a native suite.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use clap::{CommandFactory, Parser};
use system::text;

use super::subcommand::Subcommand;
use crate::report;

const CONFIG: &str = include_str!("init/config.yaml");
const EXAMPLE: &str = include_str!("init/example.txt");
/// An `rlit.yaml` would take the place of any of these.
const SUITE_FILES: [&str; 5] =
    ["rlit.yaml", "lit.cfg.py", "lit.cfg", "lit.site.cfg.py", "lit.site.cfg"];

/// Starts a suite: writes rlit.yaml and an example test, and overwrites nothing.
#[derive(Parser)]
#[command(bin_name = "rlit init")]
struct Flags {
    /// Where the suite goes; it is created if need be
    #[arg(default_value = ".")]
    folder: String,
}

pub fn command() -> clap::Command {
    Flags::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    let given = Flags::try_parse_from(args)?.folder;
    let folder = text::to_path(&given);
    if let Some(config) =
        SUITE_FILES.iter().map(|name| folder.join(name)).find(|file| file.exists())
    {
        bail!("{}: this folder is a suite already", config.display());
    }
    fs::create_dir_all(&folder)
        .map_err(|error| anyhow!("cannot create {given}: {}", text::cause(&error)))?;
    let mut said = String::new();
    for (name, contents) in [("example.test", EXAMPLE), ("rlit.yaml", CONFIG)] {
        said += &create(&folder.join(name), contents)?;
    }
    // As a first argument, such a name would be taken for something else.
    let is_reserved = given.starts_with(['-', '@']) || Subcommand::named(&given).is_some();
    let path = if is_reserved { format!("./{given}") } else { given };
    let path = text::shell_word(&path);
    report::print(&format!(
        "{said}\nRun the suite:      rlit -v {path}\nRerun as you edit:  rlit -v --watch {path}\n"
    ))?;
    Ok(0)
}

/// Gives a line that says what became of the file.
fn create(file: &Path, contents: &str) -> Result<String> {
    match fs::File::create_new(file).and_then(|mut created| created.write_all(contents.as_bytes()))
    {
        Ok(()) => Ok(format!("Created {}\n", file.display())),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Ok(format!("Kept {}\n", file.display()))
        }
        Err(error) => bail!("cannot write {}: {}", file.display(), text::cause(&error)),
    }
}
