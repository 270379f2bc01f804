//! Devices and toolkits, as `rlit gpu list` and as tests see them.

use crate::support::Project;

fn with_toolkit(project: Project) -> Project {
    let nvcc = "#!/bin/sh\necho nvcc \"$@\"\n";
    project.file("kit/include/cuda.h", "#define CUDA_VERSION 12040\n").script("kit/bin/nvcc", nvcc)
}

#[test]
fn list_shows_the_devices_that_the_user_allows() {
    let project = with_toolkit(Project::empty().with_devices())
        .file("kit/extras/CUPTI/lib64/libcupti.so.12", "");
    let mut list = project.on("75,80,120", "gpu list");
    list.env("CUDA_VISIBLE_DEVICES", "2,0")
        .env("CUDA_HOME", "kit")
        .env("PATH", "kit")
        .env_remove("RLIT_CUPTI");
    insta::assert_snapshot!(project.finish(&mut list).exits(0).stdout);
}

#[test]
fn a_broken_driver_is_explained_and_fails_only_a_run_that_requires_a_gpu() {
    let project = Project::native("cuda: {}").with_devices().test("a", "REQUIRES: gpu\nRUN: false");
    for (variable, value, why) in [
        ("STAND_IN_INIT_STATUS", "34", "the toolkit's stub"),
        ("STAND_IN_INIT_STATUS", "12345", "cuInit failed with error 12345"),
        ("STAND_IN_CRASH", "1", "the process that asked the CUDA driver ended"),
        ("CUDA_VISIBLE_DEVICES", "", "sees no device with CUDA_VISIBLE_DEVICES=''"),
    ] {
        let run = |args| project.finish(project.on("90", args).env(variable, value));
        run("gpu list").exits(0).says(why);
        run("s").exits(0).has_verdicts("a=UNSUPPORTED").says(why);
        run("--require-gpu s").exits(2).says(why);
    }
}

#[test]
fn a_suite_that_does_not_ask_never_starts_the_driver() {
    for (config, verdicts, starts) in [("", "a=UNSUPPORTED", false), ("cuda: {}", "a=PASS", true)] {
        let project = Project::native(config).with_devices().test("a", "REQUIRES: gpu\nRUN: true");
        project
            .finish(project.on("90", "s").env("STAND_IN_MARK", project.path("mark")))
            .has_verdicts(verdicts);
        assert_eq!(project.path("mark").exists(), starts);
    }
}

#[test]
fn features_follow_the_devices_and_the_toolkit() {
    let present = "gpu, gpus-2, gpu-sm_80+, gpu-sm_86, cuda, cuda-12, cuda-12.4, cuda-11+, cuda-12.4+, cuda-nvcc";
    let absent = "gpus-3, gpu-sm_80, gpu-sm_89+, cuda-11, cuda-12.5+, cuda-13+, cuda-clang";
    let project = with_toolkit(Project::native("cuda: {toolkit: ../kit}").with_devices())
        .test("a", format!("REQUIRES: {present}\nUNSUPPORTED: {absent}\nRUN: true"))
        .test("b", "REQUIRES: gpu-sm_90+, cuda-13+\nRUN: true");
    let run = project.run_on("86,86", "s");
    run.has_verdicts("a=PASS b=UNSUPPORTED")
        .says("the devices are sm_86, sm_86")
        .says("the toolkit is CUDA 12.4");
}

#[test]
fn both_kinds_of_config_compile_for_the_assigned_device() {
    let script = "RUN: %cuda_cc | FileCheck %s\nRUN: printenv CUDA_VISIBLE_DEVICES | grep -x 1\n";
    for project in [
        Project::native("cuda: {toolkit: ../kit}"),
        Project::python("config.rlit_cuda = {'toolkit': '../kit'}"),
    ] {
        let project = with_toolkit(project.with_devices())
            .test("a", format!("REQUIRES: gpu-sm_90+\n{script}CHECK: nvcc -arch=sm_120"))
            .test(
                "b",
                format!("REQUIRES: gpu\nUNSUPPORTED: gpu-sm_80\n{script}CHECK: nvcc -arch=sm_120"),
            )
            .test("c", "RUN: %cuda_ptx | FileCheck %s\nCHECK: nvcc -arch=sm_75 -ptx");
        project.run_on("80,120", "-v s").has_verdicts("a=PASS b=PASS c=PASS");
    }
}

#[test]
fn doctor_gives_each_cause_once_for_the_features_that_no_test_wants() {
    let project = Project::native("cuda: {toolkit: gone}")
        .with_devices()
        .test("a", "REQUIRES: cuda-13+\nRUN: true");
    let run = project.run_on("90", "doctor s");
    run.exits(0).says("would unlock 1 test: a.test");
    assert_eq!(run.stdout.matches("is no CUDA toolkit").count(), 2, "{}", run.stdout);
}

#[test]
fn a_misspelt_option_is_refused() {
    Project::native("cuda: {tolkit: x}")
        .test("a", "RUN: true")
        .run("s")
        .exits(2)
        .says("rlit.yaml:2")
        .says("tolkit");
    Project::python("config.rlit_cuda = {'tolkit': 'x'}")
        .test("a", "RUN: true")
        .run("s")
        .exits(2)
        .says("tolkit");
}

#[test]
fn the_toolkits_stub_does_not_hide_the_driver() {
    let project =
        Project::empty().with_devices().file("stub.c", "int cuInit(unsigned flags) { return 34; }");
    std::fs::remove_file(project.path("libcuda.so")).unwrap();
    project.cc("-shared -fPIC -o libcuda.so stub.c");
    project.run_on("90", "gpu list").says("device 0: Stand-in");
}

#[test]
fn a_suite_keeps_the_features_that_it_defines() {
    let project = Project::python(
        "config.available_features.update(['gpu', 'gpu-sm_1'])\nconfig.rlit_cuda = {}",
    )
    .with_devices()
    .test("a", "REQUIRES: gpu, gpu-sm_1\nRUN: true");
    project.run_on("", "s").has_verdicts("a=PASS");
    let plain = Project::native("").with_devices().test("a", "REQUIRES: gpu\nRUN: true");
    plain.run_on("90", "--gpus s").has_verdicts("a=UNSUPPORTED");
    plain.run_on("", "--gpus s").exits(2).says("--gpus: the CUDA driver sees no device");
}
