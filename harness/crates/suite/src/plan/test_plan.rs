//! The plan of a test in any format.

use results::{TestCode, TestResult, Unmet};
use system::os::{self, Environment};

use super::additions::Additions;
use super::shell::ShellPlan;
use super::unmet::{Unsupported, holding, unmet_conditions};
use crate::config::{
    Config, Format, HandedScript, Marks, Preview, PythonTest, RunSettings, Valgrind,
};
use crate::discovery::{GoogleTestProgram, Kind, Test};
use crate::script::{Script, ScriptError, ScriptFault, TestError};
use crate::shell::Dialect;

/// What a test runs here, and how that is judged. Making one writes nothing, and runs nothing but
/// the config's probes.
#[derive(Debug)]
pub struct TestPlan<'a> {
    pub commands: Commands<'a>,
    /// All that the commands see, but for the run's temporary folder.
    pub environment: Environment,
    /// XFAIL. A Python format decides this itself.
    pub expects_failure: bool,
    /// Seconds for each attempt; 0 is no limit.
    pub timeout: u64,
}

/// What a test runs, by its format.
#[derive(Debug)]
pub enum Commands<'a> {
    Shell(Box<ShellPlan>),
    GoogleTest {
        /// The program, and what it runs under.
        args: Vec<String>,
        /// What selects and orders its tests. The plan's environment has them too.
        variables: Vec<(&'static str, String)>,
    },
    /// The format's own code decides everything else, even whether the test is supported.
    Python {
        test: &'a PythonTest,
        marks: Marks,
    },
}

/// Why a test runs no command.
#[derive(Debug)]
pub enum NotRun {
    Unsupported(Unsupported),
    /// By `--exclude-xfail`.
    Excluded,
    /// Its file or its config cannot be used.
    Malformed(Box<TestError>),
    /// Its config sets no `test_format`.
    NoFormat,
    /// Its format starts programs that `--tools-from` cannot replace.
    OwnTools,
    /// A GoogleTest program has failed to list its tests.
    Unlisted {
        cause: String,
        expects_failure: bool,
    },
    /// It could run, but see `RunSettings::no_execute`.
    NoExecute {
        expects_failure: bool,
    },
}

impl From<TestError> for NotRun {
    fn from(error: TestError) -> Self {
        Self::Malformed(Box::new(error))
    }
}

impl From<NotRun> for TestResult {
    fn from(why: NotRun) -> Self {
        let judged = |code: TestCode, expects_failure: bool, output: String| {
            Self::new(if expects_failure { code.expecting_failure() } else { code }, output)
        };
        match why {
            NotRun::Unsupported(Unsupported { unmet, message }) => {
                Self { unmet, ..Self::new(TestCode::Unsupported, message) }
            }
            NotRun::Excluded => Self::new(TestCode::Excluded, "excluding XFAIL tests"),
            NotRun::Malformed(error) => Self::new(TestCode::Unresolved, error.to_string()),
            NotRun::NoFormat => {
                Self::new(TestCode::Unresolved, "The suite's config sets no test_format")
            }
            NotRun::OwnTools => Self::new(
                TestCode::Unresolved,
                "--tools-from replaces only the programs of RUN lines that rlit runs itself",
            ),
            NotRun::Unlisted { cause, expects_failure } => {
                judged(TestCode::Fail, expects_failure, cause)
            }
            NotRun::NoExecute { expects_failure } => {
                judged(TestCode::Pass, expects_failure, String::new())
            }
        }
    }
}

impl<'a> TestPlan<'a> {
    /// Reads the test's file as it is now.
    pub fn new(
        test: &'a Test,
        settings: &RunSettings,
        additions: &Additions,
    ) -> Result<Self, NotRun> {
        let config = &*additions.applied_to(&test.config);
        let marks = test.marks(&settings.command_line.overrides);
        let mut environment = config.environment.clone();
        let (mut commands, expects_failure) = match (&test.kind, &config.format) {
            (Kind::File, Format::Shell(_)) => {
                environment.insert("LIT_CURRENT_TESTCASE".to_owned(), test.name());
                shell_test(test, config, marks, settings)?
            }
            (Kind::File, _) => return Err(NotRun::NoFormat),
            (Kind::GoogleTest(program), _) => {
                googletest(program, marks, settings, &mut environment)?
            }
            (Kind::Python(test), _) => (Commands::Python { test, marks }, false),
        };
        match (&settings.command_line.tools_from, &mut commands) {
            (None, _) => {}
            (Some(build), Commands::Shell(shell)) => _ = build.apply(test, shell, &mut environment),
            // Its verdict would be that of the usual build.
            (Some(_), _) => return Err(NotRun::OwnTools),
        }
        Ok(Self { commands, environment, expects_failure, timeout: test.timeout(settings) })
    }

    /// The same for a caller that runs nothing. A Python format's code runs up to the first script
    /// that it hands over, which becomes the plan; it stays `Commands::Python` if there is none.
    pub fn preview(test: &'a Test, settings: &RunSettings) -> Result<Self, NotRun> {
        let plan = Self::new(test, settings, &Additions::default())?;
        let Commands::Python { test: python, marks } = plan.commands else { return Ok(plan) };
        match python.preview(marks, false) {
            Preview::Script(script) => Ok(TestPlan::handed_over(test, script, settings)),
            Preview::Result(result) if result.code == TestCode::Unsupported => {
                let message = result.output.to_string();
                Err(NotRun::Unsupported(Unsupported { unmet: result.unmet, message }))
            }
            Preview::Result(result) if result.code == TestCode::Excluded => Err(NotRun::Excluded),
            Preview::Result(result) if result.code == TestCode::Unresolved => {
                let fault = ScriptFault::Config(result.output.to_string());
                Err(fault.at(None).in_file(&python.file).into())
            }
            Preview::Result(_) | Preview::Unknown(_) => Ok(plan),
        }
    }

    /// The plan of a script that a Python format has handed over.
    pub fn handed_over(test: &Test, script: HandedScript, settings: &RunSettings) -> Self {
        Self {
            commands: Commands::Shell(Box::new(ShellPlan::handed_over(test, &script, settings))),
            environment: script.environment,
            expects_failure: script.expects_failure,
            timeout: script.timeout,
        }
    }
}

/// The commands, and whether they should fail. The checks are in lit's order.
fn shell_test(
    test: &Test,
    config: &Config,
    marks: Marks,
    settings: &RunSettings,
) -> Result<(Commands<'static>, bool), NotRun> {
    if config.unsupported {
        let (unmet, message) = (vec![Unmet::ConfigUnsupported], "Test is unsupported".to_owned());
        return Err(NotRun::Unsupported(Unsupported { unmet, message }));
    }
    let format = config.shell_format();
    let mut paths = test.paths();
    paths.forward_slashes = format.dialect == Dialect::External || settings.forward_slashes;
    let script = Script::read(paths, format.preamble.is_empty())?;
    let in_file = |error: ScriptError| error.in_file(&script.paths.source);
    let expects_failure = || {
        let holding = holding(&script.directives.xfails, config);
        holding.map(|it| !marks.xfail_not && (marks.xfail || !it.is_empty())).map_err(in_file)
    };
    if marks.exclude_xfail && expects_failure()? {
        return Err(NotRun::Excluded);
    }
    if let Some(unsupported) = unmet_conditions(config, &script.directives, marks).next() {
        return Err(NotRun::Unsupported(unsupported.map_err(in_file)?));
    }
    let expects_failure = expects_failure()?;
    if settings.no_execute.is_some() {
        return Err(NotRun::NoExecute { expects_failure });
    }
    let plan = ShellPlan::new(test, config, script, settings)?;
    Ok((Commands::Shell(Box::new(plan)), expects_failure))
}

fn googletest(
    program: &GoogleTestProgram,
    marks: Marks,
    settings: &RunSettings,
    environment: &mut Environment,
) -> Result<(Commands<'static>, bool), NotRun> {
    let (given, expects_failure) = (&settings.command_line, marks.xfail && !marks.xfail_not);
    if let Some(cause) = program.fault.clone() {
        return Err(NotRun::Unlisted { cause, expects_failure });
    }
    if settings.no_execute.is_some() {
        return Err(NotRun::NoExecute { expects_failure });
    }
    let mut variables = vec![("GTEST_SHUFFLE", u8::from(given.order == "random").to_string())];
    if let Some(shard) = program.shard {
        let given_or = |name, own: usize| (name, os::variable(name).unwrap_or(own.to_string()));
        variables.push(given_or("GTEST_TOTAL_SHARDS", shard.count));
        variables.push(given_or("GTEST_SHARD_INDEX", shard.number - 1));
    }
    environment.extend(variables.iter().map(|(name, value)| ((*name).to_owned(), value.clone())));
    let mut args = given.valgrind.as_ref().map(Valgrind::command).unwrap_or_default();
    args.extend_from_slice(&program.command);
    Ok((Commands::GoogleTest { args, variables }, expects_failure))
}
