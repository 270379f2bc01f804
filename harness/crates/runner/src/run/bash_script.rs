//! `--print-script`: tests as a bash script whose exit status is their verdict.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use results::TestResult;
use suite::config::RunSettings;
use suite::discovery::Test;
use suite::plan::{Commands, NotRun, ShellPlan, TestPlan};
use suite::script::{RunLine, TestError, located};
use suite::shell::Dialect;
use system::os::{self, Environment};
use system::paths;
use system::text::{self, shell_word};

use crate::shell::{BashWriter, UTILITIES};

/// A script that does what rlit would do for some tests.
pub struct BashScript {
    pub text: String,
    /// Why some tests have no commands. The script fails in their place.
    pub problems: Vec<NoScript>,
}

/// Why a test cannot be written as a script.
#[derive(Debug, thiserror::Error)]
pub enum NoScript {
    #[error(transparent)]
    Malformed(Box<TestError>),
    /// rlit would not run the test, or this line of it.
    #[error("{}", located(.file, *.line, .cause))]
    Refused { file: PathBuf, line: Option<usize>, cause: String },
    #[error(
        "{0}: error: its format runs it with Python code of its own, so it has no script; rlit -a shows what it runs"
    )]
    PythonFormat(String),
}

impl NoScript {
    fn refused(file: &Path, line: Option<usize>, cause: impl ToString) -> Self {
        Self::Refused { file: file.to_owned(), line, cause: cause.to_string() }
    }
}

/// What a test does in its subshell, which keeps `cd` and `exit` from the shell that it is pasted into.
enum Part {
    Commands { lines: Vec<String>, expects_failure: bool },
    LeftOut(String),
}

impl BashScript {
    /// Writes the commands of `tests`, in their order, even under `--no-execute`.
    pub fn of(tests: &[&Test], settings: &RunSettings) -> Self {
        let settings = &RunSettings { no_execute: None, ..settings.clone() };
        let (mut text, mut problems) = ("#!/usr/bin/env bash\n".to_owned(), Vec::new());
        let is_one = tests.len() == 1;
        text += if is_one { "" } else { "rlit_status=0\n" };
        for test in tests {
            text += &format!("\n{}\n", comment(&test.name()));
            let part = part(test, settings).unwrap_or_else(|problem| {
                let lines = vec![
                    format!("echo {} >&2", shell_word(&problem.to_string())),
                    "exit 2".to_owned(),
                ];
                problems.push(problem);
                Part::Commands { lines, expects_failure: false }
            });
            match part {
                Part::LeftOut(why) => _ = writeln!(text, "{}", comment(&why)),
                Part::Commands { lines, expects_failure } => {
                    text += if expects_failure {
                        "# XFAIL: these commands should fail.\n! (\n"
                    } else {
                        "(\n"
                    };
                    text.extend(lines.iter().map(|line| {
                        if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") }
                    }));
                    text +=
                        if is_one { ") < /dev/null\n" } else { ") < /dev/null || rlit_status=1\n" };
                }
            }
        }
        text += if is_one { "" } else { "\n(exit $rlit_status)\n" };
        Self { text, problems }
    }
}

fn part(test: &Test, settings: &RunSettings) -> Result<Part, NoScript> {
    let plan = match TestPlan::preview(test, settings) {
        Ok(plan) => plan,
        Err(NotRun::Malformed(error)) => return Err(NoScript::Malformed(error)),
        Err(why @ (NotRun::Unsupported(_) | NotRun::Excluded)) => {
            let result = TestResult::from(why);
            return Ok(Part::LeftOut(format!("{}: {}", result.code.name(), result.output)));
        }
        Err(why) => {
            return Err(NoScript::refused(&test.file(), None, TestResult::from(why).output));
        }
    };
    let lines = match &plan.commands {
        Commands::Shell(shell) => shell_test(shell, &plan.environment)?,
        Commands::GoogleTest { args, .. } => {
            let command = args.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
            [exports(&plan.environment), vec![command]].concat()
        }
        Commands::Python { .. } => return Err(NoScript::PythonFormat(test.name())),
    };
    Ok(Part::Commands { lines, expects_failure: plan.expects_failure })
}

fn shell_test(plan: &ShellPlan, environment: &Environment) -> Result<Vec<String>, NoScript> {
    let (mut writer, mut commands) = (BashWriter::new(plan.pipefail), Vec::new());
    for RunLine { label, line, command, syntax } in &plan.lines {
        commands.push(comment(label));
        let source = &plan.script.paths.source;
        let command = match (plan.dialect, syntax) {
            _ if command.is_empty() => continue,
            (Dialect::External, _) => BashWriter::verbatim(command),
            (Dialect::Internal, Ok(pipelines)) => writer
                .translate(pipelines, *line)
                .map_err(|it| NoScript::refused(source, it.line, it.message))?,
            (Dialect::Internal, Err(cause)) => return Err(NoScript::refused(source, *line, cause)),
        };
        commands.push(command + " || exit");
    }
    let utilities = missing_utilities(environment, &commands, plan.stands_in);
    let mut lines = set_up(plan, environment, &writer, &utilities);
    if plan.is_handed_over {
        let caveat = "A Python format made these commands. What it does around them is not here.";
        lines.insert(0, comment(caveat));
    }
    lines.push(String::new());
    lines.extend(commands);
    Ok(lines)
}

/// Those that the commands name, and that only rlit can supply.
fn missing_utilities(
    environment: &Environment,
    commands: &[String],
    stands_in: bool,
) -> Vec<&'static str> {
    let words = || {
        commands
            .iter()
            .flat_map(|command| command.split(|c: char| !c.is_alphanumeric() && c != '-'))
    };
    let is_missing = |name: &&str| {
        // The internal shell has a `not` of its own in any case.
        (stands_in || *name == "not")
            && words().any(|word| word == *name)
            && paths::find_program(name, environment).is_none()
    };
    UTILITIES.into_iter().filter(is_missing).collect()
}

fn set_up(
    plan: &ShellPlan,
    environment: &Environment,
    writer: &BashWriter,
    utilities: &[&str],
) -> Vec<String> {
    let paths = &plan.script.paths;
    let word = |path: &Path| shell_word(&text::from_os(path)).into_owned();
    let mut lines = vec![
        format!("mkdir -p {} || exit", word(paths.output_folder())),
        format!("cd {} || exit", word(&paths.folder)),
        format!("set +eu {}o pipefail", if plan.pipefail { '-' } else { '+' }),
    ];
    if writer.uses_rlit || !utilities.is_empty() {
        lines.push(format!(
            "rlit={}",
            word(&std::env::current_exe().unwrap_or_else(|_| "rlit".into()))
        ));
    }
    if !utilities.is_empty() {
        lines.push("rlit_tools=$(mktemp -d) || exit".to_owned());
        lines.push("trap 'command -p rm -r \"$rlit_tools\"' EXIT".to_owned());
        lines
            .extend(utilities.iter().map(|name| format!("ln -s \"$rlit\" \"$rlit_tools/{name}\"")));
    }
    lines.extend(exports(environment));
    lines.extend((!utilities.is_empty()).then(|| "PATH=$PATH:$rlit_tools".to_owned()));
    lines.extend(writer.prelude.iter().map(|&definition| definition.to_owned()));
    lines
}

/// A test sees only these variables. Those that it gets from the user's shell are given by name alone.
fn exports(environment: &Environment) -> Vec<String> {
    let own = os::own_environment();
    let is_passed = |name: &String| name != "PATH" && own.get(name) == environment.get(name);
    let (passed, changed): (Vec<_>, Vec<_>) = environment.keys().partition(|name| is_passed(name));
    let mut lines = vec!["export -n $(compgen -e)".to_owned()];
    let passed: Vec<_> = passed.into_iter().map(|name| shell_word(name)).collect();
    lines.extend((!passed.is_empty()).then(|| format!("export {}", passed.join(" "))));
    lines.extend(
        changed
            .iter()
            .map(|name| format!("export {}={}", shell_word(name), shell_word(&environment[*name]))),
    );
    lines
}

fn comment(text: &str) -> String {
    format!("# {}", text.replace('\r', " ").replace('\n', "\n# "))
}
