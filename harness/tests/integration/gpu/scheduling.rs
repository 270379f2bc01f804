//! Which test is on which device, and when.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::Project;

/// Notes when a test comes to its devices and leaves them. Between the two it waits for the log to
/// have `$2` arrivals, so tests overlap whenever the scheduler lets them. Each arrival wakes the
/// others through their FIFOs.
const VISIT: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
mkfifo "$1.fifo" && exec 3<> "$1.fifo"
echo "+ $1 $CUDA_VISIBLE_DEVICES" >> log
for fifo in *.fifo; do echo 1<> "$fifo"; done
until [ "$(grep -c + log)" -ge "$2" ]; do read line <&3; done
echo "- $1 $CUDA_VISIBLE_DEVICES" >> log
"#;
/// Needs no device, and is started last. A test that waits for it is still on its device when the
/// scheduler has considered all the others.
const LAST: (&str, &str, usize) = ("z", "true", 0);

fn suite(config: &str, tests: &[(&str, &str, usize)]) -> Project {
    let project =
        Project::native(&format!("timeout: 60\n{config}")).with_devices().script("s/visit", VISIT);
    tests.iter().fold(project, |project, (name, requires, arrivals)| {
        project.test(name, format!("REQUIRES: {requires}\nRUN: %S/visit {name} {arrivals}"))
    })
}

/// Each device with the tests on it, after each arrival.
fn crowds(project: &Project) -> Vec<(String, BTreeSet<String>)> {
    let (mut present, mut crowds) = (BTreeMap::<String, BTreeSet<String>>::new(), Vec::new());
    for line in project.read("s/log").lines() {
        let [sign, test, devices] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        for device in devices.split_terminator(',') {
            let crowd = present.entry(device.to_owned()).or_default();
            if sign == "+" {
                crowd.insert(test.to_owned());
                crowds.push((device.to_owned(), crowd.clone()));
            } else {
                crowd.remove(test);
            }
        }
    }
    crowds
}

#[test]
fn two_devices_are_filled_and_never_overfilled() {
    let names: Vec<String> = (10..22).map(|number| format!("a{number}")).collect();
    let mut tests: Vec<_> = names.iter().map(|name| (name.as_str(), "gpu", 5)).collect();
    tests.extend([
        ("b-alone", "gpu-alone", 0),
        ("b-both", "gpus-2", 0),
        ("c", "gpu", 0),
        ("d", "gpu", 0),
        LAST,
    ]);
    let project = suite("cuda: {tests_per_device: 2}", &tests);
    let mut run = project.on("90,90,90,90", "-j12 --order lexical s");
    project.finish(run.env("CUDA_VISIBLE_DEVICES", "3,1")).exits(0).says("Passed: 17");
    let crowds = crowds(&project);
    let mut fullest = BTreeMap::<&str, usize>::new();
    for (device, crowd) in &crowds {
        let most = fullest.entry(device).or_default();
        *most = crowd.len().max(*most);
        assert!(!crowd.contains("b-alone") || crowd.len() == 1, "{crowd:?}");
    }
    assert_eq!(fullest, BTreeMap::from([("1", 2), ("3", 2)]));
    assert!(
        ["+ b-both 3,1\n", "+ b-both 1,3\n"]
            .iter()
            .any(|line| project.read("s/log").contains(line))
    );
}

#[test]
fn a_test_that_is_alone_keeps_others_off_its_device() {
    let project = suite(
        "cuda: {}",
        &[("a", "gpu-alone", 2), ("b", "gpu", 4), ("c", "gpu", 4), ("d", "gpu-alone", 0), LAST],
    );
    project.run_on("90", "-j4 --order lexical s").exits(0);
    let sizes: Vec<usize> = crowds(&project).iter().map(|(_, crowd)| crowd.len()).collect();
    assert_eq!(sizes, [1, 1, 2, 1]);
}

#[test]
fn a_waiting_test_holds_no_worker_and_a_cpu_test_sees_no_device() {
    // `a` ends only once `c` has run, which the one other worker can reach only by passing `b`.
    let project = suite("cuda: {}", &[("a", "gpu", 2), ("b", "gpu", 0), ("c", "true", 0)]);
    project
        .run_on("90", "-j2 --order lexical --tests-per-device 1 s")
        .has_verdicts("a=PASS b=PASS c=PASS");
    let log = project.read("s/log");
    assert!(log.contains("+ c \n") && log.find("+ b 0") > log.find("- a 0"), "{log}");
}

#[test]
fn a_hung_test_gives_up_its_device() {
    let project = suite("cuda: {}", &[("a", "gpu-alone", 9)]).test("b", "REQUIRES: gpu\nRUN: echo");
    project.run_on("90", "-j2 --order lexical --timeout 1 s").has_verdicts("a=TIMEOUT b=PASS");
}

#[test]
fn a_demand_that_no_devices_meet_is_unsupported() {
    let project = suite(
        "cuda: {}",
        &[("a", "gpus-2, gpu-sm_90", 0), ("b", "gpu-sm_80, gpu-sm_90", 0), ("c", "gpus-3", 0)],
    );
    project.run_on("80,90", "s").has_verdicts("a=UNSUPPORTED b=UNSUPPORTED c=UNSUPPORTED");
}

#[test]
fn a_branch_or_the_config_can_ask_for_the_device() {
    let has_device = "printenv CUDA_VISIBLE_DEVICES | grep -x 0";
    let project = suite("cuda: {}", &[])
        .test("a", format!("RUN: %if gpu %{{ {has_device} %}} %else %{{ false %}}"))
        .file("s/all/rlit.local.yaml", "cuda: {every_test: true}")
        .test("all/b", format!("RUN: {has_device}"));
    project.run_on("90", "s").has_verdicts("a=PASS all/b=PASS");
}
