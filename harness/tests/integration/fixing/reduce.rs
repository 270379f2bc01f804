use std::process::Command;

use crate::support::{Project, Run};

/// Crashes in one way on `boom`, and on `bang` in another that differs only in its stack.
const TOOL: &str = r#"#!/bin/sh
text=$(cat "${2:--}")
case $text in *boom*) frame=fold ;; *bang*) frame=emit ;; *oops*) exit 255 ;; *) exit 0 ;; esac
echo "LLVM ERROR: Cannot select: t${#text}: i32 = add" >&2
echo " #0 0x1 abort (/l/libc.so.6+0x1)" >&2
echo " #1 0x2 $frame(int) /src/a.cpp:1:1" >&2
kill -ABRT $$
"#;
/// Keeps the first line that is enough by itself.
const REDUCER: &str = r#"#!/bin/sh
for file; do :; done
while read -r line; do echo "$line" > "$file"; ./interesting.sh && exit; done < "input.${file#*.}"
"#;

fn project(test: &str) -> Project {
    let config = "substitutions:\n  '%cc': ${source_root}/tool -fast";
    Project::native(config).script("s/tool", TOOL).test("a", test)
}

/// With no programs but the project's and those that a script needs.
fn reduce(project: &Project) -> Run {
    let bin = project.path("bin");
    std::fs::create_dir_all(&bin).unwrap();
    let link =
        r#"for name in sh cat env grep mktemp rm; do ln -sf "$(command -v $name)" "$0"; done"#;
    assert!(Command::new("sh").args(["-c", link]).arg(&bin).status().unwrap().success());
    project.finish(project.command("s/a.test --reduce").env("PATH", bin))
}

#[test]
fn a_crash_becomes_a_small_test_that_fails_in_the_same_way() {
    for (command, reduced) in [("%cc %s", "%cc %s"), ("cat %s | not %cc", "%cc < %s")] {
        let test = format!("# RUN: {command} | FileCheck %s\n# CHECK: a\nbang\nfine\nboom\n");
        let project = project(&test).script("bin/cvise", REDUCER);
        let run = reduce(&project);
        run.exits(1).says("exit status 134\n  LLVM ERROR: Cannot select: ").says("#1 fold\n");
        assert!(run.stdout.ends_with(&format!("\n# RUN: {reduced}\n\nboom\n")), "{run:?}");
        project.write("s/b.test", run.stdout.rsplit_once("):\n\n").unwrap().1);
        project.run("--glance s/b.test").exits(1).says("#1 fold(int)");
    }
}

#[test]
fn without_a_reducer_the_script_stays_and_knows_this_crash_and_no_other() {
    let project = project("RUN: %cc %s\nboom");
    reduce(&project).exits(2).says("cvise is not installed").says("./interesting.sh reduced.test");
    let accepts = |text: &str| {
        project.write("try", text);
        let mut script = Command::new(project.path("s/Output/a.test.reduce/interesting.sh"));
        project.finish(script.arg("try").current_dir(project.root())).exit == Some(0)
    };
    assert_eq!(["a boom", "bang", "oops", "fine"].map(accepts), [true, false, false, false]);
}

#[test]
fn only_a_crash_is_reduced_and_a_reducers_word_is_not_taken() {
    for test in ["RUN: %cc %s\noops", "RUN: %cc %s | FileCheck %s\nCHECK: a"] {
        reduce(&project(test)).exits(2).says("tool does not crash");
    }
    let careless = "#!/bin/sh\necho bang > reduced.test\n";
    reduce(&project("RUN: %cc %s\nboom").script("bin/cvise", careless))
        .exits(2)
        .says("the reducer has failed");
}
