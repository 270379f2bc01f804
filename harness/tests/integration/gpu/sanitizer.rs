//! compute-sanitizer as a checker, against a script that writes logs in its format.

use crate::support::{Project, Run};

const SANITIZER: &str = r#"#!/bin/sh
case "$*" in *"--leak-check full"*) ;; *) exit 99 ;; esac
while [ "$1" != --log-file ]; do shift; done
sed 's/^/=========/' canned > "$2"
shift 2
exec "$@"
"#;

fn check(log: &str, args: &str) -> Run {
    let project = Project::empty()
        .file("canned", format!(" COMPUTE-SANITIZER\n{log}"))
        .file("kit/include/cuda.h", "#define CUDA_VERSION 13000\n")
        .script("kit/bin/compute-sanitizer", SANITIZER);
    project.finish(
        project
            .command(&format!("gpu run --checker compute-sanitizer {args}"))
            .env("CUDA_HOME", "kit"),
    )
}

#[test]
fn its_reports_become_findings() {
    let log = r#" Program hit cudaErrorInvalidValue (error 1) due to "invalid argument" on CUDA API call to cudaFree.
     Saved host backtrace up to driver entry point at error
         Host Frame: main in twice.cu:9 [0x8a94] in twice
 Leaked 4,096 bytes at 0x7b95b4000000
         Host Frame: cudaMallocManaged [0x527bb] in twice
         Host Frame: main in twice.cu:7 [0x89bb] in twice
 LEAK SUMMARY: 4096 bytes leaked in 1 allocations
 ERROR SUMMARY: 2 errors
"#;
    insta::assert_snapshot!(check(log, "-- true").exits(1).stderr);
    check(log, "--expect leak,invalid-free -- true").exits(0);
}

#[test]
fn only_a_summary_of_no_errors_is_clean() {
    check(" ERROR SUMMARY: 0 errors\n", "-- true").exits(0).says("verdict: clean");
    check(" ERROR SUMMARY: 0 errors\n", "-- sh -c 'exit 7'").exits(7);
    check("", "-- true").exits(126).says("no ERROR SUMMARY");
    check(" Error: process didn't terminate successfully\n ERROR SUMMARY: 0 errors\n", "-- true")
        .exits(126);
    check(" Something new\n ERROR SUMMARY: 1 error\n", "-- true").exits(1).says("device-error");
    let fault = " Invalid __global__ write of size 4 bytes\n Leaked 8 bytes at 0x1\n ERROR SUMMARY: 2 errors\n";
    check(fault, "--expect device-error -- true").exits(0);
}
