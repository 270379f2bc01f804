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
fn an_expectation_can_say_how_many_and_how_large() {
    let project = traced(
        "alloc device 1000 64 c0 cudaMalloc 1\nalloc device 2000 64 c0 cudaMalloc 1\n\
         alloc pinned 3000 8 c0 cudaMallocHost 2\n",
    );
    let expect = |words| project.run(&format!("gpu judge --expect {words} t.trace"));
    expect("leak=3,leak=136B").exits(0).says("as expected: leak=3, leak=136B");
    expect("leak=1").exits(1).says("found leak=3; expected leak=1");
    expect("leak=3,leak=64B").exits(1).says("found leak=3, leak=136B");
    expect("leak=0").exits(2).says("a count above 0");
    expect("leak=1KiB").exits(2);
}

#[test]
fn a_printed_suppression_hides_its_own_finding_and_no_other() {
    let sites = "site 1\t10 /gone/libcache.so\t20 /gone/a.out\nsite 2\t30 /gone/a.out\n";
    let cached = format!("{sites}alloc device 1000 64 c0 cudaMalloc 1\n");
    let project = traced(&cached);
    let printed = project.run("gpu judge --print-suppressions t.trace");
    let file = &printed.exits(1).stdout[printed.stdout.find("version:").unwrap()..];
    insta::assert_snapshot!(file);
    project.write(
        "known.yaml",
        format!("\u{feff}{}  - {{kind: race, api: '*'}}", file.replace('\n', "\r\n")),
    );
    let judge = || project.run("gpu judge --suppressions known.yaml t.trace");
    judge().exits(0).says("suppressed: leak").says("entry 2 of `suppress` matched nothing: race");
    project.write("t.trace", format!("{START}{cached}alloc device 2000 64 c0 cudaMalloc 2\nend\n"));
    judge().exits(1);
}

#[test]
fn a_bad_suppressions_file_is_refused_with_its_line_and_cause() {
    for (file, why) in [
        ("suppress: []", "missing field `version`"),
        ("version: 2", "this rlit reads version 1, not 2"),
        (
            "version: 1\nsuppress:\n- kind: leak\n  stak: [a]",
            "known.yaml:4: suppress[0]: unknown field `stak`",
        ),
        (
            "version: 1\nsuppress:\n- kind: leak\n  stack:",
            "entry 1 of `suppress` would hide every leak",
        ),
        ("version: 1\nsuppress:\n- kind: leak\n  stack: [...]", "would hide every leak"),
    ] {
        traced("")
            .file("known.yaml", file)
            .run("gpu judge --suppressions known.yaml t.trace")
            .exits(2)
            .says(why);
    }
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
fn nothing_in_a_test_can_accept_not_checked() {
    let judge = format!("{} gpu judge", crate::support::RLIT);
    for config in ["", "shell: external"] {
        let project = Project::native(config)
            .file("s/leak.trace", format!("{START}alloc device 1000 64 c0 cudaMalloc 1\nend\n"))
            .test("a", format!("RUN: not {judge} gone 2>&1 | FileCheck %s\nCHECK: verdict"))
            .test("b", format!("RUN: ! {judge} gone"))
            .test("c", format!("RUN: not --crash {judge} gone"))
            .test("d", format!("XFAIL: *\nRUN: {judge} gone"))
            .test("e", format!("RUN: not {judge} --expect leek %S/leak.trace"))
            .test("f", format!("RUN: not {judge} %S/leak.trace"));
        let unresolved = "a=UNRESOLVED b=UNRESOLVED c=UNRESOLVED d=UNRESOLVED e=UNRESOLVED";
        project.run("-v s").has_verdicts(&format!("{unresolved} f=PASS"));
    }
    let project = Project::native("cuda: {}")
        .script("s/check", "#!/bin/sh\n\"$1\" gpu judge gone || true")
        .test("a", format!("RUN: %S/check {}", crate::support::RLIT));
    project.run("s").has_verdicts("a=UNRESOLVED");
}

#[test]
fn a_run_that_reached_no_device_is_not_checked() {
    let project = traced("")
        .file("idle.trace", "rlit-cuda-trace 1\nready\nend\n")
        .file("none.trace", "rlit-cuda-trace 1\nready\nerror 100 0 cudaMalloc 1\nend\n");
    project
        .run("gpu judge idle.trace")
        .exits(126)
        .says("no process was seen to make a CUDA context");
    // A launcher may only count the devices.
    project.run("gpu judge idle.trace t.trace").exits(0);
    project.run("gpu judge none.trace t.trace").exits(126).says("cudaMalloc gave error 100");
}

#[test]
fn a_refused_launch_copy_fill_or_release_is_a_finding_and_other_failures_are_notes() {
    for (kind, functions) in [
        (
            "refused-call",
            "cudaLaunchKernel cuLaunchKernelEx cudaGraphLaunch cuMemcpyHtoD cudaMemset2D",
        ),
        ("invalid-free", "cuMemRelease cudaHostUnregister"),
        ("api-error", "cudaMalloc cuPointerGetAttribute cudaSetDevice"),
    ] {
        for function in functions.split(' ') {
            let project = traced(&format!("error 1 c0 {function} 1\n"));
            project.run(&format!("gpu judge --expect {kind}=1 .")).exits(0);
            project.run("gpu judge .").exits((kind != "api-error").into());
        }
    }
}

#[test]
fn a_kept_trace_of_a_relaunched_graph_has_no_double_free_unless_cuda_refused_one() {
    let round = "work c0 cudaGraphLaunch\nfree pool 1000 c0 cudaFreeAsync 2\n";
    let twice = format!("alloc pool 1000 64 c0 cudaMallocAsync 1\n{round}{round}");
    traced(&twice).run("gpu judge .").exits(0);
    for more in
        ["not-freed pool 1000 1 c0 cudaFreeAsync 2\n", "free pool 1000 c0 cudaFreeAsync 2\n"]
    {
        traced(&format!("{twice}{more}")).run("gpu judge --expect double-free=1 .").exits(0);
    }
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
