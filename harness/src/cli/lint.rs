//! `rlit lint PATH...`: finds checks that can never fail.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use authoring::lint::{self, LintInput, LintReport, Rule};
use clap::{CommandFactory, Parser, ValueEnum};
use suite::config::Settings;
use suite::diagnostics::{Diagnostics, Level, say};
use suite::discovery::{Order, Test};
use suite::list::{ListError, TestList, Variants};
use system::scratch::Scratch;
use system::{paths, text};

use super::exit::TROUBLE;
use super::flags::{self, ConfigFlags};
use super::{options, raw_arguments};
use crate::report;
use crate::report::lint as output;
use crate::report::screen::{Screen, harmless};

const HAS_FINDINGS: u8 = 1;

/// Finds checks that can never fail, and lines that lit or FileCheck silently ignores.
#[derive(Debug, Parser)]
#[command(name = "rlit lint", bin_name = "rlit lint", max_term_width = 110)]
struct Flags {
    /// Tests, or folders of tests. @FILE adds the arguments in FILE, one a line
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// Mend in place what can have only one meaning
    #[arg(long)]
    fix: bool,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
    /// Turn these rules off
    #[arg(long, value_name = "RULE,...", value_delimiter = ',')]
    disable: Vec<Rule>,
    /// Turn on rules that are off by default: undefined-feature
    #[arg(long, value_name = "RULE,...", value_delimiter = ',', hide_possible_values = true)]
    enable: Vec<Rule>,
    #[command(flatten)]
    config: ConfigFlags,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
}

pub fn command() -> clap::Command {
    Flags::command()
}

pub fn run(args: Vec<String>) -> Result<u8> {
    let Flags { paths, fix, format, disable, enable, config } =
        Flags::try_parse_from(raw_arguments::expand_files(args)?)?;
    let diagnostics = Arc::new(Diagnostics::new(Level::Note, config.debug));
    let scratch = Arc::new(Scratch::new()?);
    let paths: Vec<PathBuf> = paths.iter().map(|path| text::to_path(path)).collect();
    // A triple's config may have substitutions and features of its own.
    let mut list = TestList::load_even_if_empty(
        &paths,
        &settings(config)?,
        Variants::All,
        &diagnostics,
        &scratch,
    )?;
    let found = std::mem::take(&mut list.tests);
    let (mut tests, others): (Vec<Test>, Vec<Test>) =
        found.into_iter().partition(Test::has_shell_commands);
    cuda::equip(&mut tests, &scratch);

    let (helpers, rules) = (list.sources().helpers, Rule::chosen(&enable, &disable));
    let input = LintInput { tests: &tests, unlisted: &list.unlisted, config_helpers: &helpers };
    let linted = if fix { lint::lint_and_fix(input, &rules) } else { lint::lint(input, &rules) };
    if tests.is_empty() && linted.findings.is_empty() {
        if others.is_empty() {
            bail!(ListError::NoTests);
        }
        bail!("none of these tests is a ShTest, so there is nothing to lint");
    } else if !others.is_empty() {
        diagnostics.note(format_args!(
            "{} tests are in formats other than ShTest, and are not linted",
            others.len()
        ));
    }
    for (file, error) in &linted.unexpanded {
        let (file, line) = (file.display(), error.line.unwrap_or(1));
        let warning = format!("{file}:{line}: the RUN lines are not linted: {}", error.cause);
        diagnostics.warning(harmless(&warning));
    }
    linted
        .errors
        .iter()
        .for_each(|error| say(format_args!("rlit: error: {}", harmless(&error.to_string()))));
    report::print(&render(&linted, format))?;
    Ok(match (linted.errors.is_empty(), linted.findings.is_empty()) {
        (false, _) => TROUBLE,
        (true, false) => HAS_FINDINGS,
        (true, true) => 0,
    })
}

/// `LIT_OPTS` holds a run's flags. Those about configs apply here too, and win as they do in a run.
fn settings(given: ConfigFlags) -> Result<Settings> {
    let mut run = flags::Flags::try_parse_from(raw_arguments::expand(vec![
        "rlit".to_owned(),
        ".".to_owned(),
    ])?)?;
    let later = run.config;
    run.config = ConfigFlags {
        params: [given.params, later.params].concat(),
        triples: [given.triples, later.triples].concat(),
        path: [given.path, later.path].concat(),
        config_prefix: later.config_prefix.or(given.config_prefix),
        // These have variables of their own, which must not beat a flag.
        python: given.python.or(later.python),
        lit_package: given.lit_package.or(later.lit_package),
        llvm_lit: given.llvm_lit.or(later.llvm_lit),
        tools_from: later.tools_from.or(given.tools_from),
        debug: given.debug,
    };
    Ok(options::settings(&run, Order::Lexical))
}

fn render(linted: &LintReport, format: Format) -> String {
    match format {
        Format::Text => output::plain(linted, Screen::of_stdout()),
        Format::Json => output::json(linted),
        Format::Github => {
            let workspace = std::env::var_os("GITHUB_WORKSPACE").filter(|top| !top.is_empty());
            output::github(linted, &paths::real(workspace.unwrap_or_else(|| ".".into()).as_ref()))
        }
    }
}
