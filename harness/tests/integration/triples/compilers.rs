//! Triples and checkers with real compilers.

use super::{WINDOWS, in_full};
use crate::support::Project;

#[test]
#[ignore = "needs clang 22: ci/install-compilers"]
fn an_itanium_name_fails_for_windows() {
    let test = |command: &str| {
        format!(
            "// RUN: {command} -x c++ -emit-llvm -o - %s | FileCheck %s --dump-input-context=99\n// CHECK: @_Z1fv\nvoid f() {{}}\n"
        )
    };
    let native = Project::native("tools: {clang: {names: [clang-22]}}");
    let python = Project::python("config.substitutions.append(('%clang', 'clang-22'))");
    for project in [native, python] {
        let project = project
            .test("cc1", test("%clang -cc1"))
            .test("driver", test("%clang -S"))
            .test("own", test("%clang -cc1 -triple x86_64-linux"));
        project.run("s").has_verdicts("cc1=PASS driver=PASS own=PASS");
        let expected = in_full("cc1 [W]=FAIL driver [W]=FAIL own=PASS");
        project.run(&format!("s -v --triple {WINDOWS}")).has_verdicts(&expected).says("?f@@YAXXZ");
    }
}

#[test]
#[ignore = "needs gcc, and clang 22: ci/install-compilers"]
fn c_compilers_diagnostics_are_checked() {
    let source = "// RUN: %test_errors %s gcc -x c\n// RUN: %test_errors %s clang-22 -x c\n\
        // WARNING: careful\n#pragma GCC warning \"careful\"\n// ERROR: stop\n#pragma GCC error \"stop\"\n";
    let project =
        Project::native("").test("right", source).test("wrong", source.replace("// WARNING", "//"));
    project.run("s").has_verdicts("right=PASS wrong=FAIL");
}
