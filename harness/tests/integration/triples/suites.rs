//! `suites/clang` and `suites/flang`: they pass, they can fail, and they stand aside without compilers.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::support::Project;

/// A test, and a change to it that must turn its verdict: to the source wherever it has one.
const CHANGES: [[&str; 3]; 24] = [
    ["clang/host-variables/constant-use.cu", "cpu_limit = 8", "cpu_limit = 9"],
    ["clang/host-variables/function-statics-ir.cu", "static int launches", "int launches"],
    [
        "clang/host-variables/function-statics.cu",
        "static int calls; //",
        "static __device__ int calls; //",
    ],
    ["clang/host-variables/kernel-stubs.cu", "void scale(float *)", "void scale(double *)"],
    ["clang/host-variables/odr-use.cu", "int table[4];", "__device__ int table[4];"],
    ["clang/inline-variables/comdat.cu", "inline __device__ int gain", "__device__ int gain"],
    ["clang/inline-variables/registration.cu", "return &gain;", "return &unseen_by_host;"],
    ["clang/inline-variables/two-units-discarded.cu", "-emit-obj", "-emit-obj -fgpu-rdc"],
    ["clang/inline-variables/two-units-rdc.cu", " -fgpu-rdc -emit-obj", " -emit-obj"],
    ["clang/inline-variables/two-units.cu", "-emit-obj", "-emit-obj -fgpu-rdc"],
    ["clang/virtual-destructors/deferred-errors.cu", "UsedOnDevice object;", "NeverUsed object;"],
    [
        "clang/virtual-destructors/defined-later.cu",
        "{ Circle circle; }",
        "{ Circle circle; Buffer<int> b; }",
    ],
    ["flang/guard-checks/main-program.test", "%3 = cuf.device_is_active", "%3 = cuf.other"],
    ["flang/lowering/main-program-leak.test", "%S/main-program.cuf", "%S/return-paths.cuf"],
    [
        "flang/lowering/main-program.cuf",
        "%bbc -emit-hlfir -fcuda %s -o -",
        "cat %S/../guard-checks/main-program.test | sed -n '/^func/,$p'",
    ],
    ["flang/lowering/not-owned.cuf", "real :: local(5)", "real, device :: local(5)"],
    ["flang/lowering/return-paths.cuf", "real, device :: work(10)", "real :: work(10)"],
    ["flang/symbols/data-attributes.cuf", "real, constant ::", "real, device ::"],
    ["flang/symbols/data-conflicts.cuf", "real, device, constant", "real, device"],
    ["flang/symbols/launch-conflicts.cuf", "cluster_dims(2, 2) ", "cluster_dims(2, 2, 2) "],
    [
        "flang/symbols/launch-error-first.cuf",
        "contains\n",
        "contains\nattributes(global) subroutine sound\nend\n",
    ],
    ["flang/symbols/module-file.cuf", "launch_bounds(4 * warp", "launch_bounds(2 * warp"],
    ["flang/symbols/subprogram-attributes.cuf", "max(1, 3)", "min(1, 3)"],
    [
        "flang/symbols/subprogram-conflicts.cuf",
        "attributes(global) recursive",
        "attributes(global)",
    ],
];

fn copy_of_suites() -> Project {
    fn copy(project: &Project, path: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../suites").join(path);
        let Ok(entries) = fs::read_dir(&source) else {
            return project.write(path, fs::read(source).unwrap());
        };
        for name in entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
            if name != "Output" && !name.starts_with('.') {
                copy(project, &format!("{path}/{name}"));
            }
        }
    }
    let project = Project::empty();
    copy(&project, "clang");
    copy(&project, "flang");
    project
}

#[test]
fn without_compilers_the_tests_are_skipped_with_advice() {
    let project = copy_of_suites();
    let run = project.finish(project.command("clang flang").env("PATH", project.path("nothing")));
    run.exits(0).says("guard-checks").says("ci/install-compilers");
    assert_eq!(run.verdicts().matches("=PASS").count(), 1, "{}", run.stdout);
}

#[test]
#[ignore = "needs clang, flang and lld 22: ci/install-compilers"]
fn with_compilers_nothing_is_skipped() {
    copy_of_suites().run("-v clang flang").exits(0).says("Passed").does_not_say("UNSUPPORTED");
}

#[test]
#[ignore = "needs clang, flang and lld 22: ci/install-compilers"]
fn every_test_can_fail() {
    let project = copy_of_suites();
    let listing = project.run("--show-tests clang flang").stdout.replace(" :: ", "/");
    let tests: BTreeSet<_> =
        listing.lines().skip(1).filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(tests, CHANGES.iter().map(|[test, ..]| *test).collect());
    for [test, old, new] in CHANGES {
        let original = project.read(test);
        assert!(original.contains(old), "{test} has no {old:?}");
        project.write(test, original.replace(old, new));
        let verdicts = project.run(test).verdicts();
        let turned = if original.contains("XFAIL:") { "=XPASS" } else { "=FAIL" };
        assert!(verdicts.contains(turned), "{test}: {verdicts}");
        assert_eq!(
            verdicts.matches(turned).count(),
            verdicts.matches('=').count(),
            "{test}: {verdicts}"
        );
        project.write(test, original);
    }
}
