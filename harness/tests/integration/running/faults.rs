//! Trouble around the run gets a message and a true exit code.

use std::process::Stdio;

use crate::support::Project;

fn passing() -> Project {
    Project::native("").test("a", "RUN: :")
}

#[test]
fn an_unwritable_report_fails_the_run() {
    passing()
        .file("file", "")
        .run("s --xunit-xml-output file/report.xml")
        .exits(2)
        .says("cannot write file/report.xml");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    let project = passing();
    project.run("s -o /dev/full").exits(2).says("cannot write /dev/full: No space left on device");
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    project
        .finish(project.command("s").stdout(full))
        .exits(2)
        .says("standard output: No space left");
    project
        .test("a", "RUN: not echo a > /dev/full")
        .run("-v s")
        .has_verdicts("a=UNRESOLVED")
        .says("No space left");
}

#[test]
fn a_closed_stdout_ends_the_run_quietly_with_its_report() {
    let project = passing();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = project.finish(project.command("s -o report").stdout(writer));
    assert_eq!((run.exit, run.stderr.as_str()), (Some(141), ""));
    serde_json::from_str::<serde_json::Value>(&project.read("report")).unwrap();
}

#[test]
fn a_bridge_that_dies_names_its_config() {
    let project = Project::python("import os\nos._exit(0)").test("a", "RUN: :");
    project.run("s").exits(2).says("$ROOT/s/lit.cfg.py: ").says("ended unexpectedly");
}

#[test]
fn two_runs_in_one_folder_keep_the_times_whole() {
    let project =
        (0..50).fold(Project::native(""), |project, n| project.test(&n.to_string(), "RUN: :"));
    let runs = [(); 2].map(|()| {
        project.command("s").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    for run in runs {
        project.collect(run.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(project.read("s/.lit_test_times.txt").lines().count(), 50);
}

#[test]
fn the_temporary_folder_goes_with_the_run() {
    let project =
        Project::native("").test("a", "RUN: sh -c 'touch $TMPDIR/litter'").file("tmp/keep", "");
    project.finish(project.command("s").env("TMPDIR", project.path("tmp"))).exits(0);
    assert_eq!(std::fs::read_dir(project.path("tmp")).unwrap().count(), 1);
}
