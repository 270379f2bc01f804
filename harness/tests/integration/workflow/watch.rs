use std::fs;

use super::watcher::{Watcher, save};
use crate::support::{FAILS, Project};

#[test]
fn a_saved_test_runs_again_and_the_status_covers_all() {
    let failing = format!("RUN: {FAILS}");
    let project =
        Project::native("").test("a", &failing).test("b", &failing).test("c", "RUN: echo > %t");
    let watcher = Watcher::start(&project, "s --xunit-xml-output out.xml");
    let mut transcript = watcher.round().stdout;
    save(&project, "s/b.test", "RUN: :");
    transcript += &watcher.round().stdout;
    assert_eq!(project.read("out.xml").matches("<testcase").count(), 3);
    assert_eq!(project.read("out.xml").matches("<failure").count(), 1);
    fs::remove_file(project.path("s/a.test")).unwrap();
    transcript += &watcher.round().stdout;
    save(&project, "s/new.test", "RUN: :");
    transcript += &watcher.round().stdout;
    insta::with_settings!({ filters => [(r"\d+\.\d\ds", "0.00s"), (r"\\", "/")] }, {
        insta::assert_snapshot!(transcript);
    });
}

#[test]
fn a_file_reruns_the_tests_that_read_it_failures_first() {
    let project = Project::native("excludes: [Inputs]")
        .file("s/shared.check", "CHECK: one")
        .file("s/Inputs/outer.h", "#include \"inner.h\"")
        .file("s/Inputs/inner.h", "")
        .file("s/Inputs/hidden", "")
        .file("s/Inputs/tree/deep/x", "")
        .test("a", "RUN: echo one | FileCheck %S/shared.check")
        .test("z", "RUN: echo two | FileCheck shared.check")
        .test("includes", "#include \"Inputs/outer.h\"\nRUN: :")
        .test("tree", "RUN: : -I%/S/Inputs/tree")
        .test("awaits", "RUN: cat %S/Inputs/later")
        .test("other/b", "RUN: :");
    let watcher = Watcher::start(&project, "s --order=lexical --no-tracing");
    watcher.round().says("2 failures in 6 tests");
    save(&project, "s/shared.check", "CHECK: o");
    watcher.round().has_verdicts("a=PASS z=PASS").says("z.test (1 of 2)");
    save(&project, "s/Inputs/inner.h", "changed");
    watcher.round().has_verdicts("includes=PASS");
    save(&project, "s/Inputs/tree/deep/new", "");
    watcher.round().has_verdicts("tree=PASS");
    save(&project, "s/Inputs/later", "");
    watcher.round().has_verdicts("awaits=PASS").says("No failures in 6 tests");
    save(&project, "s/Inputs/hidden", "changed");
    watcher.round().has_verdicts("a=PASS awaits=PASS includes=PASS tree=PASS z=PASS");
}

#[test]
fn a_file_that_is_named_with_no_folder_or_suffix_is_watched() {
    let project =
        Project::native("").file("s/data", "one").test("a", "RUN: FileCheck %s < data\nCHECK: one");
    let watcher = Watcher::start(&project, "s");
    watcher.round().has_verdicts("a=PASS");
    save(&project, "s/data", "two");
    watcher.round().has_verdicts("a=FAIL");
}

#[test]
fn a_header_that_is_written_after_its_test_reruns_it() {
    let project = Project::native("").test("a", "#include \"later.h\"\nRUN: :").test("b", "RUN: :");
    let watcher = Watcher::start(&project, "s --no-tracing");
    watcher.round().says("No failures in 2 tests");
    save(&project, "s/later.h", "");
    watcher.round().has_verdicts("a=PASS");
}

#[test]
fn a_config_reruns_its_tests_and_may_be_broken() {
    let project = Project::native("no-such-key: 1").test("a", "RUN: :").test("sub/b", "RUN: :");
    let watcher = Watcher::start(&project, "s");
    watcher.round().says("no-such-key").has_verdicts("");
    save(&project, "s/rlit.yaml", "suffixes: [.test]");
    watcher.round().has_verdicts("a=PASS sub/b=PASS");
    save(&project, "s/sub/rlit.local.yaml", "unsupported: true");
    watcher.round().has_verdicts("sub/b=UNSUPPORTED");
    save(&project, "s/sub/rlit.local.yaml", "[");
    watcher.round().says("rlit.local.yaml").has_verdicts("");
    fs::remove_file(project.path("s/sub/rlit.local.yaml")).unwrap();
    watcher.round().has_verdicts("sub/b=PASS");
}

#[cfg(unix)]
#[test]
fn what_a_python_config_loads_is_watched() {
    let project = Project::python("lit_config.load_config(config, __file__ + '.more')")
        .file("s/lit.cfg.py.more", "")
        .test("a", "REQUIRES: x\nRUN: :");
    let watcher = Watcher::start(&project, "s");
    watcher.round().has_verdicts("a=UNSUPPORTED");
    save(&project, "s/lit.cfg.py.more", "config.available_features.add(");
    watcher.round().says("SyntaxError");
    save(&project, "s/lit.cfg.py.more", "config.available_features.add('x')");
    watcher.round().has_verdicts("a=PASS");
}

#[test]
fn a_named_test_may_go_and_come_back() {
    let project = Project::native("").test("a", "RUN: :").test("b", "RUN: :");
    let watcher = Watcher::start(&project, "s/a.test");
    watcher.round().has_verdicts("a=PASS");
    fs::remove_file(project.path("s/a.test")).unwrap();
    watcher.round().says("0 tests");
    save(&project, "s/a.test", "RUN: :");
    watcher.round().has_verdicts("a=PASS");
}

#[test]
fn filter_failed_keeps_to_the_tests_that_had_failed() {
    let project = Project::native("").test("a", format!("RUN: {FAILS}")).test("b", "RUN: :");
    project.run("s --watch --filter-failed").exits(2).says("no run of these tests is on record");
    project.run("s").exits(1);
    let watcher = Watcher::start(&project, "s --filter-failed");
    watcher.round().has_verdicts("a=FAIL");
    save(&project, "s/a.test", "RUN: :");
    watcher.round().has_verdicts("a=PASS");
    save(&project, "s/rlit.yaml", "suffixes: ['.test']");
    watcher.round().has_verdicts("a=PASS");
}

#[test]
fn there_is_nothing_to_watch_without_a_suite() {
    Project::empty().run("--watch .").exits(2).says("unable to find test suite");
}
