//! What the tests of a run share, and the choice of format for each.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use suite::config::{Format, Marks, RunWide, Settings, Valgrind};
use suite::diagnostics::Diagnostics;
use suite::discovery::{Kind, Test};
use system::os::{self, Environment};
use system::scratch::Scratch;
use system::{paths, text};

use super::worker::Worker;
use super::{RunOptions, custom, googletest, shell_test, warm_policy};
use crate::events::{Code, TestResult};
use crate::shell::{ExternalShell, UTILITIES};
use crate::warm;

/// Twice lit's, so that the head alone is what lit shows.
const DEFAULT_OUTPUT_LIMIT: usize = 20 * 1024;

pub struct Executor {
    pub(super) options: RunOptions,
    pub(super) settings: Settings,
    pub(super) run_wide: RunWide,
    pub(super) external_shell: ExternalShell,
    pub(super) output_limit: usize,
    /// The variables that name the run's temporary folder.
    pub(super) temp_variables: Environment,
    pub(super) scratch: Arc<Scratch>,
    pub(super) warm_pool: Option<warm::Pool>,
    pub(super) warm_sample: warm_policy::Sample,
    utility_links: OnceLock<Option<PathBuf>>,
}

impl Executor {
    pub fn new(
        options: RunOptions,
        mut settings: Settings,
        run_wide: RunWide,
        scratch: Arc<Scratch>,
        diagnostics: Arc<Diagnostics>,
    ) -> io::Result<Self> {
        settings.no_execute |= run_wide.no_execute;
        settings.params.extend(run_wide.params.clone());
        let output_limit =
            settings.params.get("output_limit").map_or(Ok(DEFAULT_OUTPUT_LIMIT), |limit| {
                limit.parse().map_err(|_| {
                    io::Error::other(format!(
                        "-Doutput_limit takes a number of bytes, not '{limit}'"
                    ))
                })
            })?;
        let mut temp_variables = Environment::new();
        if !options.preserves_tmp {
            let folder = text::from_os(scratch.folder("tmp")?);
            temp_variables.extend(
                ["TMP", "TMPDIR", "TEMP", "TEMPDIR"].map(|name| (name.to_owned(), folder.clone())),
            );
        }
        let on_given_path = || settings.path.iter().find_map(|folder| paths::which("bash", folder));
        let bash = run_wide
            .bash
            .as_deref()
            .map(text::to_path)
            .or_else(on_given_path)
            .or_else(|| paths::which_on_own_path("bash"));
        let external_shell = ExternalShell {
            bash,
            run_under: settings.valgrind.as_ref().map(Valgrind::command).unwrap_or_default(),
        };
        Ok(Self {
            warm_pool: warm::Pool::new(Arc::clone(&scratch), diagnostics).filter(|_| !options.cold),
            warm_sample: warm_policy::Sample::default(),
            options,
            settings,
            run_wide,
            external_shell,
            output_limit,
            temp_variables,
            scratch,
            utility_links: OnceLock::new(),
        })
    }

    pub(super) fn execute(&self, test: &Arc<Test>, worker: &Worker) -> TestResult {
        match (&test.kind, &test.config.format) {
            (Kind::Custom { test: custom, .. }, _) => custom::run(self, test, custom, worker),
            (Kind::GoogleTest(program), _) => googletest::run(self, test, program, worker),
            (Kind::File, Format::Shell(format)) => shell_test::run(self, test, format, worker),
            (Kind::File, _) => {
                TestResult::new(Code::Unresolved, "The suite's config sets no test_format")
            }
        }
    }

    /// Seconds; 0 is no limit.
    pub(super) fn timeout(&self, test: &Test) -> u64 {
        self.settings.timeout.unwrap_or(if test.config.timeout > 0 {
            test.config.timeout
        } else {
            self.run_wide.timeout
        })
    }

    pub(super) fn marks(&self, test: &Test) -> Marks {
        let overrides = &self.options.overrides;
        Marks {
            xfail: test.is_in(&overrides.xfail),
            xfail_not: test.is_in(&overrides.xfail_not),
            exclude_xfail: overrides.exclude_xfail,
            unsupported: test.is_in(&overrides.unsupported),
            unsupported_not: test.is_in(&overrides.unsupported_not),
        }
    }

    pub(super) fn environment(&self, test: &Test) -> Environment {
        let mut environment = test.config.environment.clone();
        environment.extend(self.temp_variables.clone());
        environment
    }

    /// Where LLVM's utilities are not installed, lets other programs start rlit's: `xargs FileCheck`.
    pub(super) fn supply_utilities(&self, environment: &mut Environment) {
        let Some(search_path) = environment.get_mut("PATH") else { return };
        let link = || {
            let (rlit, folder) = (std::env::current_exe().ok()?, self.scratch.folder("bin").ok()?);
            let link = |name: &&str| {
                os::link_program(
                    &rlit,
                    &folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)),
                )
            };
            UTILITIES.iter().try_for_each(link).ok().map(|()| folder)
        };
        if paths::which("not", search_path).is_none()
            && let Some(folder) = self.utility_links.get_or_init(link)
        {
            search_path.push(os::PATH_SEPARATOR);
            search_path.push_str(&text::from_os(folder));
        }
    }
}
