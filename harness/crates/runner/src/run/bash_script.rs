//! `--print-script`: tests as a bash script whose exit status is their verdict.

use std::fmt::Write;
use std::path::Path;

use suite::config::{Format, ShellFormat};
use suite::discovery::{GoogleTestProgram, Kind, Test};
use suite::script::{RunLine, TestPaths};
use system::os::{self, Environment};
use system::paths;
use system::text::{self, shell_word};

use super::Executor;
use super::shell_source::{Admission, ShellSource};
use crate::shell::{BashWriter, UTILITIES};

pub struct BashScript {
    pub text: String,
    /// Why some tests have no commands. The script fails in their place.
    pub problems: Vec<String>,
}

/// What a test does in its subshell, which keeps `cd` and `exit` from the shell that it is pasted into.
enum Part {
    Commands { lines: Vec<String>, expects_failure: bool },
    LeftOut(String),
}

impl BashScript {
    pub fn of(tests: &[&Test], executor: &Executor) -> Self {
        let (mut text, mut problems) = ("#!/usr/bin/env bash\n".to_owned(), Vec::new());
        let is_one = tests.len() == 1;
        text += if is_one { "" } else { "rlit_status=0\n" };
        for test in tests {
            text += &format!("\n{}\n", comment(&test.name()));
            let part = part(test, executor).unwrap_or_else(|problem| {
                let lines = vec![format!("echo {} >&2", shell_word(&problem)), "exit 2".to_owned()];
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

fn part(test: &Test, executor: &Executor) -> Result<Part, String> {
    match (&test.kind, &test.config.format) {
        (Kind::GoogleTest(program), _) => googletest(test, program, executor),
        (Kind::File, Format::Shell(format)) => shell_test(test, format, executor),
        (Kind::File, _) => {
            Err(format!("{}: error: the suite's config sets no test_format", test.name()))
        }
        (Kind::Custom { .. }, _) => Err(format!(
            "{}: error: its format is Python code, so it has no script; rlit -a shows what it runs",
            test.name()
        )),
    }
}

fn googletest(
    test: &Test,
    program: &GoogleTestProgram,
    executor: &Executor,
) -> Result<Part, String> {
    if let Some(fault) = &program.fault {
        return Err(format!("{}: error: {fault}", program.path.display()));
    }
    let mut environment = test.config.environment.clone();
    if let Some(shard) = program.shard {
        environment.insert("GTEST_TOTAL_SHARDS".to_owned(), shard.count.to_string());
        environment.insert("GTEST_SHARD_INDEX".to_owned(), (shard.number - 1).to_string());
    }
    let mut lines = exports(&environment);
    lines.push(program.command.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "));
    let marks = executor.marks(test);
    Ok(Part::Commands { lines, expects_failure: marks.xfail && !marks.xfail_not })
}

fn shell_test(test: &Test, format: &ShellFormat, executor: &Executor) -> Result<Part, String> {
    let source = ShellSource::new(executor, test, format);
    let (parsed, expects_failure) = match source.admit()? {
        Admission::Runs { parsed, is_xfail } => (parsed, is_xfail),
        Admission::LeftOut(result) => {
            return Ok(Part::LeftOut(format!("{}: {}", result.code.name(), result.output)));
        }
    };
    let run_lines = source.run_lines(&parsed)?;
    let (mut writer, mut commands) = (BashWriter::new(test.config.pipefail), Vec::new());
    for RunLine { label, line, command, syntax } in &run_lines {
        commands.push(comment(label));
        let command = match format.external {
            _ if command.is_empty() => continue,
            true => BashWriter::verbatim(command),
            false => syntax
                .as_ref()
                .map_err(ToString::to_string)
                .and_then(|syntax| writer.translate(syntax))
                .map_err(|cause| source.error(*line, &cause))?,
        };
        commands.push(command + " || exit");
    }
    let utilities = missing_utilities(test, &commands, source.stands_in());
    let mut lines = set_up(test, &source.paths, &writer, &utilities);
    lines.push(String::new());
    lines.extend(commands);
    Ok(Part::Commands { lines, expects_failure })
}

/// Those that the commands name, and that only rlit can supply.
fn missing_utilities(test: &Test, commands: &[String], stands_in: bool) -> Vec<&'static str> {
    let words = || {
        commands
            .iter()
            .flat_map(|command| command.split(|c: char| !c.is_alphanumeric() && c != '-'))
    };
    let is_missing = |name: &&str| {
        // The internal shell has a `not` of its own in any case.
        (stands_in || *name == "not")
            && words().any(|word| word == *name)
            && paths::which_in(name, &test.config.environment).is_none()
    };
    UTILITIES.into_iter().filter(is_missing).collect()
}

fn set_up(test: &Test, paths: &TestPaths, writer: &BashWriter, utilities: &[&str]) -> Vec<String> {
    let word = |path: &Path| shell_word(&text::from_os(path)).into_owned();
    let mut lines = vec![
        format!("mkdir -p {} || exit", word(paths.temp_base.parent().unwrap_or(&paths.folder))),
        format!("cd {} || exit", word(&paths.folder)),
        format!("set +eu {}o pipefail", if test.config.pipefail { '-' } else { '+' }),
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
    let mut environment = test.config.environment.clone();
    environment.insert("LIT_CURRENT_TESTCASE".to_owned(), test.name());
    lines.extend(exports(&environment));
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
