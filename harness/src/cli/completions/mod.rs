//! `rlit completions SHELL`
//!
//! clap's scripts cannot offer both paths and subcommands as the first argument. So it writes two,
//! for the made-up programs `rlit_run` and `rlit_command`, and a few lines for each shell choose.

use anyhow::Result;
use clap::{Arg, Command, CommandFactory, Parser, ValueEnum, ValueHint};
use clap_complete::aot;
use system::text;

use super::flags;
use super::subcommand::Subcommand;
use crate::report;

/// Prints a script that completes rlit's flags, subcommands and paths.
#[derive(Parser)]
#[command(bin_name = "rlit completions", max_term_width = 110, after_help = HOW_TO_LOAD)]
struct Flags {
    /// The shell to complete in
    shell: Shell,
}

const HOW_TO_LOAD: &str = "\
Add the line for your shell to its start-up file:
  bash        eval \"$(rlit completions bash)\"
  zsh         eval \"$(rlit completions zsh)\"     # after compinit
  fish        rlit completions fish | source
  powershell  rlit completions powershell | Out-String | Invoke-Expression";

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
    Powershell,
}

pub fn command() -> Command {
    Flags::command()
}

pub fn run(args: Vec<String>, flags_of: fn(Subcommand) -> Command) -> Result<u8> {
    report::print(&script(Flags::try_parse_from(args)?.shell, flags_of))?;
    Ok(0)
}

fn script(shell: Shell, flags_of: fn(Subcommand) -> Command) -> String {
    let run = offered("rlit_run", &flags::Flags::command()).version(env!("CARGO_PKG_VERSION"));
    let subcommands: Vec<Command> = Subcommand::all()
        .map(|(subcommand, name, about)| offered(name.leak(), &flags_of(subcommand)).about(about))
        .collect();
    let names = |is_wanted: fn(&&Command) -> bool| {
        subcommands.iter().filter(is_wanted).map(Command::get_name).collect::<Vec<_>>().join(" ")
    };
    let (generator, template) = match shell {
        Shell::Bash => (aot::Shell::Bash, include_str!("rlit.bash")),
        Shell::Zsh => (aot::Shell::Zsh, include_str!("rlit.zsh")),
        Shell::Fish => (aot::Shell::Fish, include_str!("rlit.fish")),
        Shell::Powershell => (aot::Shell::PowerShell, include_str!("rlit.ps1")),
    };
    let others =
        Command::new("rlit_command").disable_help_subcommand(true).subcommands(&subcommands);
    let mut generated = Vec::new();
    for mut part in [run, others] {
        let name = part.get_name().to_owned();
        aot::generate(generator, &mut part, name, &mut generated);
    }
    let generated = text::decode(&generated)
        // PowerShell takes these only at the top, where the template has them.
        .replace("\nusing namespace ", "\n# using namespace ")
        // With two colons, zsh offers no flag after the first path.
        .replace("\n'*::", "\n'*:");
    template
        .replace("@SUBCOMMANDS@", &names(|_| true))
        .replace("@NESTED@", &names(|subcommand| subcommand.has_subcommands()))
        .replace("@GENERATED@", &generated)
}

/// A copy without what is hidden, in which any free-form value completes as a path.
fn offered(name: &'static str, command: &Command) -> Command {
    let with_hint = |arg: &Arg| {
        let is_free_form = arg.get_action().takes_values() && arg.get_possible_values().is_empty();
        if is_free_form { arg.clone().value_hint(ValueHint::FilePath) } else { arg.clone() }
    };
    let inner = command.get_subcommands().filter(|inner| !inner.is_hide_set());
    Command::new(name)
        .about(command.get_about().cloned().unwrap_or_default())
        .args(command.get_arguments().map(with_hint))
        .groups(command.get_groups())
        .subcommands(inner.map(|inner| offered(inner.get_name().to_owned().leak(), inner)))
        .disable_help_subcommand(true)
}
