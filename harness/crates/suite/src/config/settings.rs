//! What the command line tells every config.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use system::host;
use system::os::{self, Environment};

use crate::plan::OtherBuild;
use crate::triple::Triple;

/// The flags that configs and plans depend on. Python configs see those that are serialised.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Settings {
    pub params: BTreeMap<String, String>,
    /// Folders to search before `PATH`.
    pub path: Vec<String>,
    /// These replace the suites' own.
    #[serde(skip)]
    pub triples: Vec<Triple>,
    pub config_prefix: Option<String>,
    pub timeout: Option<u64>,
    pub max_retries: Option<u32>,
    pub valgrind: Option<Valgrind>,
    pub no_execute: bool,
    pub order: &'static str,
    pub per_test_coverage: bool,
    pub gtest_sharding: bool,
    /// For a proposal too, so that configs name their updaters.
    pub update_tests: bool,
    pub propose_updates: bool,
    #[serde(skip)]
    pub python: Option<PathBuf>,
    /// The folder that holds the `lit` package.
    pub lit_package: Option<String>,
    pub llvm_lit: Option<String>,
    /// Run `FileCheck`, `not`, `count` and `split-file` as programs.
    #[serde(skip)]
    pub external_tools: bool,
    #[serde(skip)]
    pub overrides: Overrides,
    #[serde(skip)]
    pub tools_from: Option<OtherBuild>,
}

/// Tests that the command line names, by path or full name.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub xfail: Vec<String>,
    pub xfail_not: Vec<String>,
    pub unsupported: Vec<String>,
    pub unsupported_not: Vec<String>,
    pub exclude_xfail: bool,
}

/// What the command line says about one test.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Marks {
    pub xfail: bool,
    pub xfail_not: bool,
    pub exclude_xfail: bool,
    pub unsupported: bool,
    pub unsupported_not: bool,
}

/// `--vg` and its options.
#[derive(Debug, Clone, Serialize)]
pub struct Valgrind {
    pub leak_check: bool,
    pub args: Vec<String>,
}

impl Valgrind {
    /// The words that go before a program.
    pub fn command(&self) -> Vec<String> {
        let leak_check = if self.leak_check { "--leak-check=full" } else { "--leak-check=no" };
        let fixed = "valgrind -q --run-libc-freeres=no --tool=memcheck --trace-children=yes --error-exitcode=123";
        fixed
            .split(' ')
            .chain([leak_check])
            .map(str::to_owned)
            .chain(self.args.iter().cloned())
            .collect()
    }
}

/// The variables that lit lets through to tests.
const PASSED: &str = "ADB ADB_SERVER_SOCKET ANDROID_SERIAL ASAN_OPTIONS ASAN_SYMBOLIZER_PATH AVRLIT_BOARD \
    AVRLIT_PORT CLANG CLANG_TOOLCHAIN_PROGRAM_TIMEOUT DFLTCC FILECHECK_OPTS GTEST_FILTER HOME HWASAN_OPTIONS \
    HWASAN_SYMBOLIZER_PATH LD_LIBRARY_PATH LD_PRELOAD LIBRARY_PATH LLDB LLVM_PROFILE_FILE LLVM_SYMBOLIZER_PATH \
    LSAN_OPTIONS LSAN_SYMBOLIZER_PATH MSAN_OPTIONS MSAN_SYMBOLIZER_PATH QEMU_CPU QEMU_LD_PREFIX RTSAN_OPTIONS \
    SANITIZER_IGNORE_CVE_2016_2143 SOURCE_DATE_EPOCH SSH_AUTH_SOCK SYSTEMROOT TEMP TEMPDIR TERM TMP TMPDIR \
    TSAN_OPTIONS TSAN_SYMBOLIZER_PATH UBSAN_OPTIONS UBSAN_SYMBOLIZER_PATH VCINSTALLDIR VCToolsinstallDir \
    VSINSTALLDIR WindowsSDKLibVersion WindowsSdkDir";

impl Settings {
    /// The environment of a test before any config has changed it.
    pub(super) fn base_environment(&self) -> Environment {
        let mut path = self.path.clone();
        path.extend(os::variable("PATH"));
        let mut environment = Environment::from([
            ("PATH".to_owned(), path.join(&host::PATH_SEPARATOR.to_string())),
            ("LLVM_DISABLE_CRASH_REPORT".to_owned(), "1".to_owned()),
        ]);
        let passed = PASSED.split_whitespace().chain(host::ESSENTIAL_VARIABLES.iter().copied());
        environment.extend(passed.filter_map(|name| Some((name.to_owned(), os::variable(name)?))));
        environment
    }
}
