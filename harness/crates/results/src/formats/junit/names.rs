//! What a test is called in JUnit, and the words that the writer and the reader share.

use crate::id::TestId;

/// Why lit skipped a test that a stopped run never began, and also one that called `GTEST_SKIP`.
pub(super) const INTERRUPTED: &str = "User interrupt";
/// What comes before a passing code other than PASS, in `system-out`.
pub(super) const CODE_LABEL: &str = "lit result: ";
/// The attributes of `testsuites` that hold a `RunStatus`.
pub(super) const UNFINISHED: &str = "rlit-unfinished";
pub(super) const ERRORS: &str = "rlit-errors";
pub(super) const NO_EXECUTE: &str = "rlit-no-execute";
/// What pytest and CTest call their one suite, unless they are told otherwise.
pub(super) const PYTEST: &str = "pytest";
pub(super) const UNNAMED_CTEST: &str = "(empty)";

/// The id of a test that is read from JUnit: `classname/name`, after the names of the suites around
/// it that the class does not already tell. Histories store it, and lit's classes tell their suite.
pub(super) fn identity<'a>(
    suites: impl Iterator<Item = &'a str>,
    class: &'a str,
    name: &'a str,
) -> TestId {
    let is_time = |text: &str| text.len() == 14 && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_told = |suite: &str| {
        [PYTEST, UNNAMED_CTEST, class].contains(&suite)
            || class.strip_prefix(suite).is_some_and(|rest| rest.starts_with('.'))
            // unittest-xml-reporting adds the time of the run to the class.
            || suite.rsplit_once('-').is_some_and(|(start, end)| start == class && is_time(end))
    };
    let name = if name.is_empty() { "(outside any test)" } else { name };
    let parts = suites.filter(|suite| !is_told(suite)).chain([class, name]);
    let path = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("/");
    TestId { path, case: Some(name.to_owned()), ..TestId::default() }
}

/// The name of the `testsuite` element for a test of lit's.
pub fn suite_name(id: &TestId) -> String {
    id.suite.replace('.', "-")
}

/// `classname/name`, by which LLVM's comments know a test. A test has the same one whichever
/// format it was read from. Two tests can share it, since dots are replaced.
pub fn full_name(id: &TestId) -> String {
    if id.suite.is_empty() {
        return id.to_string();
    }
    let (class, name) = class_and_name(id);
    format!("{class}/{name}")
}

pub(super) fn class_and_name(id: &TestId) -> (String, String) {
    let suite = suite_name(id);
    let (folder, name) = id.folder_and_name().unwrap_or((&suite, &id.path));
    let triple = id.triple.as_ref().map(|triple| format!(" [{triple}]")).unwrap_or_default();
    (format!("{suite}.{}", folder.replace('.', "_")), format!("{name}{triple}"))
}

/// Whether these are lit's usual names for one test of a GoogleTest program: the class is
/// `SUITE.FOLDER/PROGRAM/GROUP`, and the group and the name are made of C++ identifiers.
///
/// A shard that never began ends in two numbers instead, and a whole program has the folder `.`,
/// written `_`, in the group's place. `--no-gtest-sharding` leaves out the folder and the
/// program, so its tests look like files, and a skipped one makes the results incomplete.
pub(super) fn is_googletest_case(class: &str, name: &str) -> bool {
    let Some((program, group)) = class.rsplit_once('/') else { return false };
    let is_identifiers = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_/".contains(c));
    let is_shard = group.parse::<u32>().is_ok() && name.parse::<u32>().is_ok();
    program.contains('/') && group != "_" && !is_shard && is_identifiers(&format!("{group}{name}"))
}
