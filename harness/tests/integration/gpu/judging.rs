//! `rlit gpu judge`, on traces that are written out here.

use crate::support::Project;

const START: &str = "rlit-cuda-trace 1\nprocess /gone/a.out\nready\ncreate 0 c0 cudaSetDevice 0\n";

fn traced(records: &str) -> Project {
    Project::empty().file("t.trace", format!("{START}{records}end\n"))
}

#[test]
fn every_kind_of_finding_as_text_and_json() {
    let project = traced(
        "alloc device 1000 64 c0 cudaMalloc 1\nalloc pool 2000 32 c0 cudaMallocAsync 2\n\
         alloc pool 3000 32 c0 cudaMallocAsync 2\nalloc pinned 4000 8 c0 cudaMallocHost 3\n\
         free pinned 4000 c0 cudaFreeHost 4\nfree pinned 4000 c0 cudaFreeHost 4\n\
         free device 9000 c0 cudaFree 5\nnot-freed device 9000 1 c0 cudaFree 5\nerror 1 c0 cudaFree 5\n\
         destroy c0 cudaDeviceReset 6\ncreate 0 c0 cudaFree 7\nfree device 1000 c0 cudaFree 7\n\
         error 700 c0 cudaDeviceSynchronize 8\nerror 700 c0 cudaFree 9\n",
    );
    insta::assert_snapshot!(project.run("gpu judge t.trace").exits(1).stdout);
    let project = traced("alloc device 1000 64 c0 cudaMalloc 1\n");
    project.run("gpu judge --json out.json .").exits(1);
    insta::assert_snapshot!("json", project.read("out.json"));
}

#[test]
fn expectations_are_exact() {
    let project = traced("alloc device 1000 64 c0 cudaMalloc 1\n");
    project.run("gpu judge --expect leak t.trace").exits(0).says("verdict: as expected: leak");
    project.run("gpu judge --expect leak,double-free t.trace").exits(1);
    project
        .run("gpu judge --expect double-free t.trace")
        .exits(1)
        .says("found leak; expected double-free");
    traced("").run("gpu judge --expect leak t.trace").exits(1).says("found nothing");
}

#[test]
fn only_the_programs_own_reset_excuses_live_memory() {
    for (ending, exit) in [
        ("destroy c0 cudaDeviceReset 2\n", 0),
        ("destroy c0 cuCtxDestroy 2\n", 0),
        ("destroy c0 cuDevicePrimaryCtxReset 2\n", 0),
        ("exiting\ndestroy c0 cudaDeviceReset 2\n", 0),
        ("exiting\ndestroy c0 cuDevicePrimaryCtxReset 2\n", 1),
        ("destroy c0 cuDevicePrimaryCtxRelease 2\n", 1),
        ("destroy c0 - 2\n", 1),
        ("create 1 c1 cudaSetDevice 2\ndestroy c1 cudaDeviceReset 2\n", 1),
        ("free device 1000 c0 cudaFree 2\nnot-freed device 1000 4 c0 cudaFree 2\n", 1),
    ] {
        let run = traced(&format!("alloc device 1000 64 c0 cudaMalloc 1\n{ending}"))
            .run("gpu judge t.trace");
        assert_eq!(run.exit, Some(exit), "{ending}{}", run.stdout);
    }
}

#[test]
fn a_reset_revives_no_other_device() {
    traced("destroy c0 cudaDeviceReset 1\ncreate 1 c1 cudaSetDevice 2\n")
        .run("gpu judge t.trace")
        .exits(0);
}

#[test]
fn a_bad_trace_is_not_checked_whatever_is_expected() {
    let leak = format!("{START}alloc device 1000 64 c0 cudaMalloc 1\n");
    for (trace, why) in [
        (String::new(), "no handshake"),
        ("rlit-cuda-trace 1\nend\n".to_owned(), "no handshake"),
        ("rlit-cuda-trace 2\nready\nend\n".to_owned(), "t.trace:1: a trace that this rlit reads"),
        (leak.clone(), "no end"),
        (format!("{leak}end"), "t.trace:6: the last record is cut short"),
        (format!("{leak}blind CUPTI stopped\nend\n"), "CUPTI stopped"),
        (format!("{leak}{}\nend\n", "x".repeat(1 << 20)), "t.trace:6: the line is over the limit"),
    ] {
        let project = Project::empty().file("t.trace", trace);
        project
            .run("gpu judge --expect leak t.trace")
            .exits(126)
            .says(why)
            .says("verdict: not checked");
    }
    Project::empty().run("gpu judge gone.trace").exits(126).says("gone.trace: ");
    Project::empty().run("gpu judge .").exits(126).says("has no trace in it");
}

#[cfg(unix)]
#[test]
fn not_checked_does_not_satisfy_the_program_not() {
    let project = Project::native("shell: external")
        .test("a", format!("RUN: not {} gpu judge gone", crate::support::RLIT));
    project.run("s").has_verdicts("a=FAIL");
}

#[cfg(unix)]
#[test]
fn not_checked_does_not_satisfy_the_internal_shells_not() {
    let judge = format!("{} gpu judge", crate::support::RLIT);
    let project = Project::native("cuda: {}")
        .file("s/leak.trace", format!("{START}alloc device 1000 64 c0 cudaMalloc 1\nend\n"))
        .test("a", "RUN: not %gpu_run -- true")
        .test("b", format!("RUN: not {judge} gone 2>&1 | FileCheck %s\nCHECK: verdict"))
        .test("c", format!("RUN: not {judge} %S/leak.trace"));
    project.run("-v s").has_verdicts("a=FAIL b=FAIL c=PASS").says("rlit gpu: verdict: not checked");
}

#[test]
fn a_run_that_reached_no_device_is_not_checked() {
    let idle = "rlit-cuda-trace 1\nready\nerror 100 0 cuInit 1\nend\n";
    let project = traced("").file("idle.trace", idle);
    project
        .run("gpu judge idle.trace")
        .exits(126)
        .says("no process was seen to make a CUDA context");
    // A launcher may only count the devices.
    project.run("gpu judge idle.trace t.trace").exits(0);
}

#[test]
fn an_error_that_ends_the_process_is_no_mere_note() {
    for status in [810, 911] {
        let project = traced(&format!("error {status} c0 cudaDeviceSynchronize 1\n"));
        project.run("gpu judge t.trace").exits(1).says("failed: device-error");
    }
}

#[test]
fn the_runtimes_late_clean_up_is_no_error_of_the_programs() {
    let judged = |api| {
        traced(&format!("exiting\nerror 4 0 {api} 1\n")).run("gpu judge --expect api-error .")
    };
    judged("cuLibraryUnload").exits(1).says("found nothing");
    judged("cudaStreamDestroy").exits(0);
}
