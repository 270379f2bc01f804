//! Running out of descriptors, memory, threads, processes or disk space is never a verdict.

use std::fs;
use std::process::Command;

use crate::support::{Project, RLIT, Run};

/// Each succeeds on a healthy machine.
const COMMANDS: [&str; 12] = [
    "cat in > %t",
    "cat i*",
    "diff - in < in",
    "diff -r folder folder",
    "count 2 < in",
    "FileCheck checks --input-file in",
    "split-file in %t",
    "mkdir -p %t/a",
    "rm -r %t.old",
    "echo a > %t",
    "not-22 false",
    "true",
];

/// Tests that fail on a healthy machine, and would pass if a command's trouble were its answer.
fn failing_tests() -> Vec<(String, String)> {
    let mut tests = Vec::new();
    let mut add =
        |folder: &str, test: String| tests.push((format!("{folder}{}", tests.len()), test));
    for command in COMMANDS {
        add("", format!("RUN: not {command}"));
        add("", format!("XFAIL: *\nRUN: {command}"));
        add("", format!("RUN: {command} || cd folder\nRUN: cat inner"));
        if command.starts_with(['F', 's', 'd', 'n', 't']) {
            add("", format!("ALLOW_RETRIES: 1\nRUN: ! {command}"));
            add("", format!("RUN: not --crash {command}"));
        }
    }
    for command in
        ["count 2 < ../in", "FileCheck ../checks < ../in", "split-file ../in %t", "not false"]
    {
        add("external/", format!("RUN: ! {command}"));
        add("lax/", format!("RUN: sh -c '! {command}'"));
    }
    add("external/", "RUN: not --crash true".to_owned());
    add("lax/", "RUN: echo a | cat | cat ../in | cat | count 0".to_owned());
    add("lax/", "RUN: env | count 0".to_owned());
    add("lax/", "RUN: FileCheck ../absent 2>&1 | count 0".to_owned());
    tests
}

#[test]
fn no_failing_test_passes_at_whichever_point_a_resource_runs_out() {
    for stays in ["0", "1"] {
        let project = Project::native(
            "environment: {PATH: /bin:/usr/bin}\n\
             pass_environment: [LD_PRELOAD, RUN_OUT_AT, RUN_OUT_STAYS, RUN_OUT_STATE]",
        )
        .file("s/in", "#--- a\nb\n")
        .file("s/checks", "CHECK: b")
        .file("s/folder/inner", "")
        .file("s/external/rlit.local.yaml", "shell: external")
        .file("s/lax/rlit.local.yaml", "pipefail: false");
        project.compile("run_out.so", include_str!("run_out.c"), &["-shared", "-fPIC", "-ldl"]);
        let mut left = failing_tests();
        left.iter().for_each(|(name, test)| project.write(&format!("s/{name}.test"), test));
        for point in 1.. {
            _ = fs::remove_dir_all(project.path("s/Output"));
            for (name, _) in left.iter().filter(|(_, test)| test.contains("%t.old")) {
                project.write(&format!("s/Output/{name}.test.tmp.old/deep/file"), "");
            }
            project.write("state", [0; 4096]);
            let mut rlit = project.command("-v -j1 --cold --timeout 60");
            rlit.args(left.iter().map(|(name, _)| format!("s/{name}.test")))
                .env("LD_PRELOAD", project.path("run_out.so"))
                .env("RUN_OUT_STATE", project.path("state"))
                .envs([("RUN_OUT_AT", &*point.to_string()), ("RUN_OUT_STAYS", stays)]);
            let run = project.finish(&mut rlit);
            let verdicts = format!(" {} ", run.verdicts());
            left.retain(|(name, test)| {
                let was_hit = fs::remove_dir(project.path(&format!("s/{name}.test.hit"))).is_ok();
                let is = |code| verdicts.contains(&format!(" {name}={code} "));
                assert!(was_hit || point > 1, "{test} asked for nothing");
                assert!(
                    is("FAIL") || is("XPASS") || (was_hit && is("UNRESOLVED")),
                    "at point {point}: {name}: {test}\n{verdicts}\n{}{}",
                    run.stdout,
                    run.stderr
                );
                was_hit
            });
            if left.is_empty() {
                break;
            }
        }
    }
}

fn run_under(limit: &str, project: &Project, args: &str) -> Run {
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("ulimit {limit} && exec \"$0\" {args}"), RLIT]);
    project.finish(limited.current_dir(project.root()))
}

#[test]
fn too_few_descriptors_give_no_verdict() {
    let test = format!("XFAIL: *\nRUN: true{}", " | true".repeat(40));
    let run = run_under("-n 32", &Project::native("").test("a", test), "-v s");
    run.exits(1).has_verdicts("a=UNRESOLVED").says("Too many open files");
}

#[test]
fn many_workers_run_side_by_side_and_tests_see_the_given_limit() {
    // No test ends before all have started.
    let test = "RUN: sh -c 'ulimit -n; touch %t.here; until [ $(ls Output/*.here | wc -l) = 48 ]; \
                do sleep 0.2; done' | cat | FileCheck %s\nCHECK: {{^128$}}";
    let project =
        (0..48).fold(Project::native(""), |project, n| project.test(&n.to_string(), test));
    run_under("-Sn 128", &project, "-v -j48 --timeout 120 s").exits(0).says("Passed: 48 ");
}

#[test]
fn workers_wait_for_descriptors_under_a_hard_limit() {
    let test = format!("RUN: seq 9000{} | count 9000", " | cat".repeat(12));
    let project =
        (0..40).fold(Project::native(""), |project, n| project.test(&n.to_string(), &test));
    run_under("-n 128", &project, "-v -j40 s").exits(0).says("Passed: 40 ");
}

#[test]
fn large_inputs_under_a_memory_limit_spare_the_run() {
    let project = Project::native("environment: {PATH: /bin:/usr/bin}")
        .file("s/medium", "a\n".repeat(500_000) + "end\n")
        .file("s/large", "\n".repeat(8_000_000))
        .test("diff", "RUN: not diff large %s")
        .test("piped-diff", "RUN: cat large | not diff - %s")
        .test("same", "RUN: cat large | diff - large")
        .test("check", "RUN: cat medium | FileCheck %s\nCHECK: end")
        .test("mismatch", "RUN: cat medium | FileCheck %s --dump-input=never\nCHECK-NOT: end")
        .test("endless", "RUN: not split-file /dev/zero %t")
        .test("stream", "RUN: head -c 200000000 /dev/zero | cat | count 0")
        .test("readfile", "RUN: not echo %{readfile:large}");
    run_under("-d 100000", &project, "-v -j1 -o report s").has_verdicts(
        "check=PASS diff=UNRESOLVED endless=UNRESOLVED mismatch=FAIL piped-diff=UNRESOLVED \
         readfile=UNRESOLVED same=PASS stream=PASS",
    );
    let report: serde_json::Value = serde_json::from_str(&project.read("report")).unwrap();
    assert_eq!(report["tests"].as_array().unwrap().len(), 8);
}
