//! What a test depends on, apart from the parts of programs.

use super::{affected, shell};
use crate::support::Project;

#[test]
fn each_way_of_using_a_path_counts_for_its_test_alone() {
    let project = Project::native("path: [../near, ../far]")
        .file("d/read", "1")
        .file("d/checks", "CHECK: a")
        .file("d/redirected", "1")
        .file("d/listed/x", "")
        .file("d/globbed/x", "")
        .file("d/one/f", "same")
        .file("d/two/f", "same")
        .file("d/mode", "")
        .file("d/size", "1")
        .script("far/tool", "#!/bin/sh\n")
        .script("d/interpreter", "#!/bin/sh\n")
        .test("read", "RUN: sh -c 'cd %S/../d/one; grep -c . ../read'")
        .test("built-in", "RUN: echo a b | FileCheck %S/../d/checks")
        .test("redirect", "RUN: cat < %S/../d/redirected")
        .test("list", "RUN: ls %S/../d/listed")
        .test("glob", "RUN: echo %S/../d/globbed/*")
        .test("link", "RUN: cat %S/../d/link/f")
        .test("missing", "RUN: sh -c 'test -e %S/../d/no/such/file; :'")
        .test("unwritten", "RUN: not chmod 600 %S/../d/absent")
        .test("mode", "RUN: test -r %S/../d/mode")
        .test("size", "RUN: test -s %S/../d/size")
        .test("search", "RUN: tool")
        .test("script", "RUN: %S/../d/script");
    let script = format!("#!{}\n", project.path("d/interpreter").display());
    let project = project.script("d/script", &script);
    shell(&project, "ln -s one d/link; mkdir near");
    affected(&project, "").exits(0).says("no record of 12 tests: running 12 of 12 tests");
    for (change, test, reason) in [
        ("echo 2 > d/read", "read", "d/read changed"),
        ("echo 'CHECK: b' > d/checks", "built-in", "d/checks changed"),
        (
            "touch -r d/redirected t; printf 2 > d/redirected; touch -r t d/redirected",
            "redirect",
            "changed",
        ),
        ("touch d/listed/y", "list", "d/listed changed"),
        ("touch d/globbed/y", "glob", "d/globbed changed"),
        ("ln -sfn two d/link", "link", "d/link changed"),
        ("mkdir d/no", "missing", "d/no is there now"),
        ("chmod 600 d/mode", "mode", "d/mode changed"),
        ("echo 22 > d/size", "size", "d/size changed"),
        ("cp far/tool near/", "search", "near/tool is there now"),
        ("rm near/tool", "search", "near/tool is gone"),
        ("echo : >> d/interpreter", "script", "d/interpreter changed"),
        ("echo >> s/read.test", "read", "its file changed"),
    ] {
        shell(&project, change);
        affected(&project, "").has_verdicts(&format!("{test}=PASS")).says(reason);
    }
    project.write("d/absent", "");
    affected(&project, "").has_verdicts("unwritten=FAIL");
    shell(&project, "rm d/absent");
    affected(&project, "").has_verdicts("unwritten=PASS");
    shell(&project, "touch s/*.test d/read d/listed; cp d/checks d/copy; mv d/copy d/checks");
    affected(&project, "").exits(0).has_verdicts("").says("nothing changed: running 0 of 12 tests");
}

#[test]
fn only_a_plain_pass_is_recorded() {
    let project = Project::native("always_run: [net/, clock.test]")
        .test("pass", "RUN: true")
        .test("fail", "RUN: false")
        .test("xfail", "XFAIL: *\nRUN: false")
        .test("unsupported", "REQUIRES: x\nRUN: true")
        .test("net/a", "RUN: true")
        .test("clock", "RUN: true")
        .test("o-clock", "RUN: true");
    affected(&project, "");
    let again = affected(&project, "");
    again
        .exits(1)
        .has_verdicts("clock=PASS fail=FAIL net/a=PASS unsupported=UNSUPPORTED xfail=XFAIL");
    insta::assert_snapshot!(again.stdout.split_once("-- Testing").unwrap().0);
}

#[test]
fn a_failure_in_a_plain_run_is_not_forgotten() {
    let project = Project::native("").test("a", "RUN: test ! -e %S/../flag");
    affected(&project, "").has_verdicts("a=PASS");
    project.write("flag", "");
    project.run("s").exits(1);
    shell(&project, "rm flag");
    affected(&project, "").has_verdicts("a=PASS").says("did not pass last time");
}

#[test]
fn commands_environment_and_expectations_count() {
    let project = Project::python("config.substitutions.append(('%x', 'true'))")
        .test("a", "RUN: %x")
        .test("b", "XFAIL: broken\nRUN: true");
    affected(&project, "").has_verdicts("a=PASS b=PASS");
    for (line, verdicts) in [
        ("config.available_features.add('unused')", ""),
        ("config.substitutions.insert(0, ('%x', 'true 1'))", "a=PASS"),
        ("config.environment['X'] = '1'", "a=PASS b=PASS"),
        ("config.available_features.add('broken')", "b=XPASS"),
        ("config.rlit_always_run = ['*']", "a=PASS b=XPASS"),
    ] {
        project.write("s/lit.cfg.py", format!("{}\n{line}", project.read("s/lit.cfg.py")));
        affected(&project, "").has_verdicts(verdicts);
    }
}

#[test]
fn a_tests_own_outputs_do_not_count_but_what_it_changes_does() {
    let project = Project::native("")
        .file("d/counter", "")
        .file("d/moved/inner", "")
        .test(
            "temporary",
            "RUN: rm -rf %t && mkdir %t && date > %t/a && cat %t/a && ls %t && mktemp",
        )
        .test("beside", "RUN: date +%%N > %S/../d/out && cat %S/../d/out")
        .test("log", "RUN: echo ran >> %S/../d/log")
        .test("edits", "RUN: cat %S/../d/counter && echo 1 >> %S/../d/counter");
    for _ in 0..2 {
        affected(&project, "").exits(0);
        shell(&project, "rm -r s/Output/temporary.test.tmp; echo x > d/out");
        affected(&project, "").has_verdicts("edits=PASS").says("d/counter changed while it ran");
        shell(&project, "for test in s/*.test; do echo >> $test; done");
    }
}

#[test]
fn an_input_stays_one_when_its_test_changes_its_mode_or_moves_a_file_beside_it() {
    let project = Project::native("")
        .file("s/in", "good")
        .file("d/full", "1")
        .file("d/listed/x", "")
        .file("d/moved-to/x", "")
        .test("moves", "RUN: cp %S/in %t.o && mv %t.o . && grep good moves.test.tmp.o")
        .test(
            "moves-and-lists",
            "RUN: touch %t && mv %t %S/../d/moved-to && ls %S/../d/moved-to | not grep new",
        )
        .test("runs", "RUN: chmod +x %S/../tool && %S/../tool")
        .test("runs-and-replaces", "RUN: %S/../other && cp %S/../good %t && mv %t %S/../other")
        .test("lists", "RUN: chmod 755 %S/../d/listed && ls %S/../d/listed | not grep new")
        .test("measures", "RUN: touch %S/../d/full && test -s %S/../d/full");
    project.compile("good", "int main(void) { return 0; }", &[]);
    project.compile("bad", "int main(void) { return 1; }", &[]);
    shell(&project, "cp good tool; cp good other");
    (0..2).for_each(|_| _ = affected(&project, "").exits(0));
    shell(
        &project,
        "echo bad > s/in; cp bad tool; cp bad other; : > d/full; touch d/listed/new d/moved-to/new",
    );
    affected(&project, "").says("Failed: 6 ");
}

#[test]
fn a_folder_on_the_way_that_becomes_a_link_counts() {
    let project = Project::native("")
        .file("d/e/f", "")
        .test("a", "RUN: readlink /proc/self/fd/0 < %S/../d/e/f | grep /d/e/f");
    affected(&project, "").has_verdicts("a=PASS");
    shell(&project, "mv d elsewhere; ln -s elsewhere d");
    affected(&project, "").has_verdicts("a=FAIL");
}

#[test]
fn a_run_that_changes_the_input_of_a_test_that_it_left_out_does_not_succeed() {
    let project = Project::native("").file("in", "good\n").test("b", "RUN: grep good %S/../in");
    affected(&project, "").has_verdicts("b=PASS");
    project.write("s/a.test", "RUN: echo bad > %S/../in");
    affected(&project, "").exits(2).says("b.test was left out, but it depends on $ROOT/in");
    affected(&project, "").has_verdicts("b=FAIL");
}

#[test]
fn tests_that_share_a_file_always_run() {
    let project = Project::native("")
        .test("a", "RUN: echo same > %S/../shared && echo same > %t")
        .test("b", "RUN: cat %S/../shared")
        .test("c", "RUN: cat %S/Output/a.test.tmp")
        .test("d", "RUN: true");
    affected(&project, "-j1 --order=lexical").exits(0);
    for _ in 0..2 {
        affected(&project, "-j1 --order=lexical")
            .has_verdicts("a=PASS b=PASS c=PASS")
            .says("b.test: it reads $ROOT/shared, which another test writes");
    }
}

#[test]
fn a_change_that_a_filter_hides_is_kept_for_later() {
    let project = Project::native("").file("in", "1").test("a", "RUN: cat %S/../in");
    let project = project.test("b", "RUN: cat %S/../in").test("c", "RUN: true");
    for shard in ["1", "2"] {
        affected(&project, &format!("--order=lexical --num-shards 2 --run-shard {shard}")).exits(0);
    }
    project.write("in", "2");
    affected(&project, "--filter a.test").has_verdicts("a=PASS");
    affected(&project, "--no-execute").exits(0);
    affected(&project, "").has_verdicts("b=PASS").says("b.test: $ROOT/in changed");
}

#[test]
fn another_builds_tools_are_never_taken_for_the_recorded_ones() {
    let project = Project::native("path: [../bin]").test("a", "RUN: tool");
    let project = ["bin", "good", "bad"].into_iter().fold(project, |project, folder| {
        project.script(&format!("{folder}/tool"), &format!("#!/bin/sh\ntest {folder} != bad\n"))
    });
    affected(&project, "--tools-from good").has_verdicts("a=PASS");
    affected(&project, "--tools-from bad").has_verdicts("a=FAIL");
}

#[test]
fn a_damaged_record_is_no_record() {
    let project = Project::native("").test("a", "RUN: true");
    affected(&project, "").has_verdicts("a=PASS");
    let file = project.path("s/Output/.rlit-affected/records");
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| *bytes.last_mut().unwrap() ^= 1,
        |bytes| bytes["rlit-affected ".len()] = b'2',
        Vec::clear,
    ];
    for damage in damages {
        let mut bytes = std::fs::read(&file).unwrap();
        damage(&mut bytes);
        std::fs::write(&file, bytes).unwrap();
        affected(&project, "").has_verdicts("a=PASS").says("it has no record");
    }
    affected(&project, "").has_verdicts("");
}

#[test]
fn the_external_shell_is_observed_too() {
    let project = Project::python(
        "config.test_format = lit.formats.ShTest(True, force_execute_external=True)",
    )
    .file("in", "1")
    .test("a", "RUN: test $(cat %S/../in) = 1")
    .test("b", "RUN: for x in 1 2; do echo $x; done > %t");
    affected(&project, "").has_verdicts("a=PASS b=PASS");
    project.write("in", "2");
    affected(&project, "").has_verdicts("a=FAIL");
}
