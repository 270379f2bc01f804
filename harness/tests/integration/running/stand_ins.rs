//! When a built-in takes the place of LLVM's program, and when it must not.

use crate::support::Project;

const PASSES_IF_BUILT_IN: &str = "RUN: echo a | FileCheck %s\nCHECK: a";

/// A program that always fails, with the texts by which LLVM's FileCheck is known.
const LIKE_LLVMS: &str =
    "const char *texts = \"FILECHECK_OPTS allow-unused-prefixes FileCheck command line: \";
int main(void) { return 9; }";

fn with_failing_program(config: &str) -> Project {
    let project = Project::native(&format!("path: [../bin]\n{config}"));
    project.compile("bin/FileCheck", LIKE_LLVMS, &[]);
    project
}

#[test]
fn the_built_in_runs_by_name_or_path_unless_told_not_to() {
    let project = with_failing_program("")
        .test("name", PASSES_IF_BUILT_IN)
        .test("path", PASSES_IF_BUILT_IN.replace("File", "%S/../bin/File"))
        .file("s/off/rlit.local.yaml", "external_tools: true")
        .test("off/a", PASSES_IF_BUILT_IN)
        .test("llvm/test/FileCheck/a", PASSES_IF_BUILT_IN);
    project.run("s").has_verdicts("llvm/test/FileCheck/a=FAIL name=PASS off/a=FAIL path=PASS");
    project.run("--external-tools s/name.test").has_verdicts("name=FAIL");
}

#[test]
fn what_may_depend_on_the_version_goes_to_the_program() {
    let project = with_failing_program("")
        .test("flag", PASSES_IF_BUILT_IN.replace("%s", "%s --from-the-future"))
        .test("suffix", format!("{PASSES_IF_BUILT_IN}\nCHECK-FUTURE: b"))
        .test("diagnostics", PASSES_IF_BUILT_IN.replace("%s", "%s 2> %t"));
    let run = project.run("-v s");
    assert_eq!(
        run.has_verdicts("diagnostics=FAIL flag=FAIL suffix=FAIL")
            .stdout
            .matches("Exit Code: 9")
            .count(),
        3
    );
}

#[test]
fn namesakes_are_run_as_they_are() {
    let project = Project::native("path: [../bin]")
        .script("bin/FileCheck", "#!/bin/sh\nexit 9")
        .script("bin/echo", "#!/bin/sh\nexit 9")
        .test("echo", "RUN: echo a | cat");
    project.compile("other/FileCheck", "int main(void) { return 9; }", &[]);
    for name in ["FileCheck", "not", "count", "split-file"] {
        _ = std::fs::hard_link(
            project.path("other/FileCheck"),
            project.path(&format!("other/{name}")),
        );
        project.write(&format!("s/{name}.test"), format!("RUN: %S/../other/{name} %s < %s"));
    }
    project.write("s/wrapper.test", "RUN: FileCheck %s < %s\nCHECK: RUN");
    let run = project.run("-v s");
    run.has_verdicts("FileCheck=FAIL count=FAIL echo=FAIL not=FAIL split-file=FAIL wrapper=FAIL");
    assert_eq!(run.stdout.matches("Exit Code: 9").count(), 6);
}

#[test]
fn other_programs_can_start_the_tools() {
    let test = "RUN: echo %s | xargs FileCheck --input-file %s\nCHECK: xargs\nRUN: echo a | FileCheck %s --input-file /dev/stdin --check-prefix=A\nA: {{^a$}}";
    Project::native("environment: {PATH: /bin:/usr/bin}")
        .test("a", test)
        .run("-v s")
        .has_verdicts("a=PASS");
}

#[test]
fn a_limit_is_never_turned_into_a_pass() {
    let check = format!("CHECK: {{{{{}a{}}}}}", "(".repeat(100_000), ")".repeat(100_000));
    let project = Project::native("environment: {PATH: /nonexistent}")
        .test("not", format!("RUN: echo a | not FileCheck %s\n{check}"))
        .test("or", format!("RUN: echo a | FileCheck %s || :\n{check}"))
        .test("xfail", format!("XFAIL: *\nRUN: echo a | FileCheck %s\n{check}"));
    project.run("s").has_verdicts("not=UNRESOLVED or=UNRESOLVED xfail=UNRESOLVED");
}
