//! Which tests run once for each triple, and what each variant sees.

use super::{BOTH, LINUX, WINDOWS, in_full};
use crate::support::Project;

const ONLY_LINUX: &str = "RUN: echo %target_triple | FileCheck %s\nCHECK: linux";

#[test]
fn each_variant_has_its_own_verdict_in_every_report() {
    let project = Project::native("")
        .test("abi", ONLY_LINUX)
        .test(
            "known",
            "XFAIL: target={{.*windows.*}}\nRUN: echo %target_triple | FileCheck %s\nCHECK: linux",
        )
        .test("plain", "RUN: echo")
        .test("same", "RUN: echo %target_triple");
    let run =
        project.run(&format!("s {BOTH} -j1 --order=lexical -o r.json --xunit-xml-output r.xml"));
    insta::assert_snapshot!(format!("{}{}", run.exits(1).stderr, run.stdout));
    assert!(project.read("r.json").contains(&format!(r#""name": "s :: abi.test [{WINDOWS}]""#)));
    assert!(project.read("r.xml").contains(&format!(r#"name="abi.test [{LINUX}]""#)));
    project.run(&format!("s {BOTH} --filter-failed")).has_verdicts(&in_full("abi [W]=FAIL"));
}

#[test]
fn the_flag_replaces_a_configs_list_and_a_folder_can_have_its_own() {
    let project =
        Project::native("triples: [x86_64-linux-gnu, x86_64-unknown-linux-gnu, x86_64-pc-win32]")
            .test("a", ONLY_LINUX)
            .file("s/once/rlit.local.yaml", "triples: []")
            .test("once/b", "RUN: echo %target_triple");
    project.run("s").has_verdicts(&in_full("a [W]=FAIL a [L]=PASS once/b=PASS")).says("Tests: 3");
    project.run("s --triple avr").has_verdicts("a [avr]=FAIL once/b [avr]=PASS");
}

#[test]
fn lists_of_tests_can_name_one_variant_or_all() {
    let project = Project::native("").test("a", ONLY_LINUX);
    let run = |list: &str| project.run(&format!("s {BOTH} --xfail '{}'", in_full(list)));
    run("a.test [W]").has_verdicts(&in_full("a [W]=XFAIL a [L]=PASS"));
    run("s :: a.test").has_verdicts(&in_full("a [W]=XFAIL a [L]=XPASS"));
}

#[test]
fn a_variant_has_its_own_files_and_substitutions() {
    let project = Project::native("substitutions: {'%flag': '--for=${triple}'}")
        .test("a", "RUN: echo %basename_t %flag %itanium_abi_triple %ms_abi_triple > %t");
    project.run(&format!("s --triple {WINDOWS} --triple aarch64-linux")).exits(0);
    assert_eq!(
        project.read(&format!("s/Output/{WINDOWS}/a.test.tmp")).trim(),
        format!("a.test --for={WINDOWS} x86_64-pc-windows-gnu {WINDOWS}")
    );
    assert_eq!(
        project.read("s/Output/aarch64-unknown-linux/a.test.tmp").trim(),
        "a.test --for=aarch64-unknown-linux aarch64-unknown-linux i686-pc-windows-msvc"
    );
}

#[test]
fn host_features_do_not_follow_the_target() {
    let project = Project::native("")
        .test("host", "REQUIRES: system-{{.*}}, host={{.+-.+}}, target=avr\nRUN: echo")
        .test("native", "REQUIRES: native\nRUN: echo");
    project.run("s").has_verdicts("host=UNSUPPORTED native=PASS");
    project.run("s --triple avr").has_verdicts("host [avr]=PASS native [avr]=UNSUPPORTED");
}

#[test]
#[cfg(unix)]
fn variants_of_one_test_take_turns_in_their_working_folder() {
    let test =
        "RUN: echo %target_triple > shared\nRUN: sleep 0.3\nRUN: grep -x %target_triple shared";
    let project = Project::native("").test("a", test);
    project.run(&format!("s {BOTH} -j2")).has_verdicts(&in_full("a [W]=PASS a [L]=PASS"));
}

#[test]
fn a_python_config_is_evaluated_for_each_triple() {
    let config = "config.target_triple = 'avr'\n\
        config.available_features.add('target=avr')\n\
        config.substitutions.append(('%target_triple', config.target_triple))\n\
        lit_config.note('said once')";
    let project = Project::python(config)
        .test("a", ONLY_LINUX)
        .test("fixed", "UNSUPPORTED: target=avr\nREQUIRES: target={{.*msvc}}\nRUN: echo")
        .file("s/elf/lit.local.cfg", "config.unsupported = 'windows' in config.root.target_triple")
        .test("elf/b", "RUN: echo");
    project.run("s").has_verdicts("a=FAIL elf/b=PASS fixed=UNSUPPORTED");
    let run = project.run(&format!("s {BOTH}"));
    run.has_verdicts(&in_full(
        "a [W]=FAIL a [L]=PASS elf/b [W]=UNSUPPORTED elf/b [L]=PASS fixed [W]=PASS fixed [L]=UNSUPPORTED",
    ));
    assert_eq!(run.stderr.matches("said once").count(), 1);
}

/// What each tool is called with under `--triple avr`, and whether the test then counts as a variant.
#[test]
#[cfg(unix)]
fn the_triple_goes_where_a_tool_would_use_its_default() {
    let lines = [
        "clang -cc1 -emit-llvm x.c",
        "clang++-22 -c x.cpp",
        "env A=1 not not %S/bin/clang -S x.c 2>&1 | cat && flang -fc1 x.f90",
        "bbc x.f90",
        "llvm-mc x.s",
        "llc -march=x86 < %s",
        "opt %s | llc",
        "llc %s\ntarget triple = \"arm\"",
        "llc other.ll",
        "opt -mtriple=arm %s | llc",
        "clang -cc1 -triple arm -aux-triple x x.c",
        "clang -cc1 -aux-triple arm x.c",
        "clang -target arm -c x.c",
        "clang --driver-mode=cl -c x.c",
        "echo clang -cc1 'a | clang -c'",
        "clang -c x.c\nRUN: clang x.o",
        "clang -c x.c\nRUN: ld.lld x.o",
        "clang -c x.c\nRUN: cp %S/bin/bbc %t && %t",
    ];
    let mut project = Project::native("path: [bin]");
    for tool in ["clang", "clang++-22", "flang", "bbc", "llvm-mc", "llc", "opt", "ld.lld"] {
        project = project
            .script(&format!("s/bin/{tool}"), "#!/bin/sh\necho \"  ${0##*/} $*\" >> calls\n");
    }
    let table = |shell: &str| {
        project.write("s/rlit.local.yaml", format!("shell: {shell}"));
        let row = |line: &&str| {
            project.write("s/a.test", format!("RUN: {line}"));
            project.write("s/calls", "");
            let verdict = project.run("s --triple avr").verdicts();
            let mut calls: Vec<_> = project
                .read("s/calls")
                .lines()
                .map(|call| call.trim_end().to_owned() + "\n")
                .collect();
            calls.sort();
            format!("{line:?}: {verdict}\n{}", calls.concat())
        };
        lines.iter().map(row).collect::<String>()
    };
    let internal = table("internal");
    assert_eq!(internal, table("external"));
    insta::assert_snapshot!(internal);
}
