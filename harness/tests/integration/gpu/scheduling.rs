//! Which test is on which device, and when.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Child, Stdio};

use crate::support::{Project, wait_until};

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
    // Each asks for its slot once the log has so many arrivals.
    let compile = "#!/bin/sh\nuntil [ \"$(grep -c + \"$1\")\" -ge $2 ]; do sleep 0.01; done";
    let mut project = suite("cuda: {}", &[("a", "gpu-alone", 2), LAST]).script("s/cc", compile);
    for (name, requires, before, arrivals) in
        [("b", "gpu", 1, 4), ("c", "gpu", 1, 4), ("d", "gpu-alone", 4, 0)]
    {
        let commands = format!("%S/cc %S/log {before} && %S/visit {name} {arrivals}");
        project = project.test(name, format!("REQUIRES: {requires}\nRUN: {commands}"));
    }
    project.write("s/log", "");
    project.run_on("90", "-j5 --order lexical s").exits(0);
    let sizes: Vec<usize> = crowds(&project).iter().map(|(_, crowd)| crowd.len()).collect();
    assert_eq!(sizes, [1, 1, 2, 1]);
}

#[test]
fn a_waiting_test_holds_no_worker_and_a_cpu_test_sees_no_device() {
    // `a` ends only once `c` has run, which the one other worker can reach only by passing `b`.
    let project = suite("cuda: {}", &[("a", "gpu", 2), ("b", "gpu", 0), ("c", "true", 2)]);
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

fn largest_crowd(project: &Project) -> usize {
    crowds(project).iter().map(|(_, crowd)| crowd.len()).max().unwrap()
}

#[test]
fn tests_share_a_device_only_as_far_as_its_memory_goes() {
    // `a` ends only with `c`, which fits beside it. `b` does not.
    let tests = [("a", "gpu-memory-5G", 2), ("b", "gpu-memory-4G", 0), ("d", "gpu-memory-9G", 0)];
    let project = suite("cuda: {}", &tests).test("c", "REQUIRES: gpu-memory-3G\nRUN: %S/visit c 0");
    let run = project.run_on("90", "-j2 --order lexical s");
    run.has_verdicts("a=PASS b=PASS c=PASS d=UNSUPPORTED")
        .says("the most memory on a device is 8192 MiB");
    assert!(crowds(&project).iter().all(|(_, crowd)| !crowd.contains("a") || !crowd.contains("b")));
}

#[test]
fn a_cards_compute_mode_is_respected() {
    let project = suite("cuda: {}", &[("a", "gpu", 2), ("b", "gpu", 0), ("c", "gpu", 0), LAST]);
    let run = |mode| {
        project.finish(project.on("90", "-j4 --order lexical s").env("STAND_IN_COMPUTE_MODE", mode))
    };
    run("3").has_verdicts("a=PASS b=PASS c=PASS z=PASS");
    assert_eq!(largest_crowd(&project), 1);
    std::fs::remove_file(project.path("s/z.fifo")).unwrap();
    run("2").says("Unsupported: 3").says("prohibited");
}

fn start(project: &Project, devices: &str, test: &str) -> Child {
    let mut run = project.on(devices, &format!("--gpus --tests-per-device 1 s/{test}.test"));
    run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn has_arrived(project: &Project, test: &str) -> bool {
    std::fs::read_to_string(project.path("s/log"))
        .is_ok_and(|log| log.contains(&format!("+ {test} ")))
}

fn is_anyone_waiting(project: &Project) -> bool {
    let mut claims = std::fs::read_dir(project.path("slots")).into_iter().flatten().flatten();
    claims.any(|claim| claim.path().extension().is_some_and(|state| state == "waiting"))
}

#[test]
fn a_second_run_takes_the_device_that_the_first_leaves_free() {
    let project = suite("", &[("a", "true", 2), ("b", "true", 2)]);
    for run in ["a", "b"].map(|test| start(&project, "90,90", test)) {
        project.collect(run.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(largest_crowd(&project), 1);
}

#[test]
fn a_run_waits_off_the_clock_for_anothers_slot_until_that_is_killed() {
    let project = suite("", &[("a", "true", 2), ("b", "true", 0)]);
    let mut first = start(&project, "90", "a");
    wait_until(|| has_arrived(&project, "a"));
    let mut second = project.on("90", "--gpus --timeout 2 s/b.test");
    let second = second.stdout(Stdio::piped()).spawn().unwrap();
    wait_until(|| is_anyone_waiting(&project));
    std::thread::sleep(std::time::Duration::from_millis(2200));
    assert!(!has_arrived(&project, "b"));
    first.kill().unwrap();
    first.wait().unwrap();
    project.collect(second.wait_with_output().unwrap()).has_verdicts("b=PASS");
}

#[test]
fn a_test_holds_no_slot_while_it_compiles() {
    // Each compiler ends only once the other test has been on the one slot, or has compiled.
    let project = suite("", &[])
        .script("s/nvcc", VISIT)
        .test("a", "RUN: %S/visit a1 0\nRUN: %S/nvcc a2 4 && %S/visit a3 0")
        .test("b", "RUN: %S/nvcc b1 3 && %S/visit b2 0");
    project.run_on("90", "-j2 --gpus --tests-per-device 1 s").has_verdicts("a=PASS b=PASS");
}

#[test]
fn a_test_can_start_another_run_on_its_own_device() {
    let project = suite("", &[])
        .file("t/rlit.yaml", "suffixes: [.test]")
        .file("t/inner.test", "RUN: true")
        .test("a", format!("RUN: {} --gpus %S/../t", crate::support::RLIT));
    project.run_on("90", "-v --gpus --tests-per-device 1 s").has_verdicts("a=PASS");
}
