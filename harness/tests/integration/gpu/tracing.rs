//! The real tracer, loaded by a stand-in driver that is built against NVIDIA's headers.

use std::process::Command;

use super::stand_in;
use crate::support::Project;

/// Builds `./program` from declarations and the body of `main`.
fn program(declarations: &str, body: &str) -> Project {
    let headers = [
        "cuda.h",
        "cuda_runtime_api.h",
        "pthread.h",
        "signal.h",
        "stdlib.h",
        "sys/wait.h",
        "unistd.h",
    ];
    let headers: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    let source = format!(
        "{headers}void *p;\n{declarations}\nint main(int argc, char **argv) {{\n{body}\n}}\n"
    );
    let project = Project::empty().with_cuda().file("program.c", source);
    project.cc("-g program.c -o program -lcudart -lcuda -pthread");
    project
}

#[test]
fn a_program_that_never_starts_cuda_is_not_checked() {
    let project = Project::empty().file("libcupti.so", "");
    project.run_on("90", "gpu run -- true").exits(126).says("no process started the CUDA driver");
    project.run_on("90", "gpu run -- ./gone").exits(126).says("'./gone' was not found");
    Project::empty().run_on("90", "gpu run -- true").exits(126).says("RLIT_CUPTI names");
}

#[test]
fn the_tracer_loads_and_reports_a_cupti_that_does_not() {
    let project = Project::empty().with_devices().file("libcupti.so", "");
    project.write("program.c", "int cuInit(unsigned);\nint main(void) { return cuInit(0); }");
    project.cc("program.c -o program -lcuda");
    project.run_on("90", "gpu run -- ./program").exits(126).says("not checked: CUPTI did not load");
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn every_scenario_gets_its_verdict_and_no_kernel_passes_without_running() {
    let project = Project::empty().with_cuda();
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/../suites/cuda");
    project.finish(Command::new("cp").args(["-R", suite]).arg(project.root())).exits(0);
    let flags = format!(
        "'-Dcuda_flags=-cudart none -cudadevrt none -L{0} -lcudart -Xlinker -rpath-link,{0}'",
        project.root().display()
    );
    let count = |folder| {
        let files = std::fs::read_dir(project.path(folder)).unwrap().flatten();
        files
            .filter(|file| file.path().extension().is_some_and(|extension| extension == "cu"))
            .count()
    };
    let scenarios = project.run_on("90", &format!("-v --require-gpu {flags} cuda/scenarios"));
    scenarios.exits(0).says(&format!("Passed: {} (100.00%)", count("cuda/scenarios")));
    let kernels = project.run_on("90", &format!("-v {flags} cuda/kernels"));
    kernels.says(&format!("Failed: {} (100.00%)", count("cuda/kernels")));
    assert_eq!(
        kernels.stdout.matches("verdict: clean").count(),
        count("cuda/kernels"),
        "{}",
        kernels.stdout
    );
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_program_that_does_not_reach_its_end_is_not_checked() {
    let project = program(
        "void die(void) { raise(SIGKILL); }",
        "if (*argv[1] == 'h') atexit(die);
         cudaMalloc(&p, 8); cudaFree(p);
         if (*argv[1] == 'k') die();
         if (*argv[1] == '_') _exit(0);
         if (*argv[1] == 'f') { if (!fork()) exit(0); wait(0); _exit(0); }
         return *argv[1] == '5' ? 5 : 0;",
    );
    for command in [
        "./program kill",
        "./program handler",
        "./program _exit",
        "./program fork",
        "sh -c './program kill; ./program 0'",
    ] {
        project
            .run_on("90", &format!("gpu run -- {command}"))
            .exits(126)
            .says("the trace has no end");
    }
    project.run_on("90", "gpu run -- ./program 0").exits(0).says("verdict: clean");
    project.run_on("90", "gpu run -- ./program 5").exits(5).says("the program exited 5");
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_tracer_that_cannot_see_says_so() {
    let project = program("", "cudaMalloc(&p, 8);");
    let run =
        |variable| project.finish(project.on("90", "gpu run -- ./program").env(variable, "1"));
    run("STAND_IN_OTHER_SUBSCRIBER").exits(126).says("another tool is attached");
    run("STAND_IN_SILENT_DRIVER").exits(126).says("cudaMalloc succeeded with no driver call");
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn nvidias_cupti_has_the_functions_that_the_tracer_calls() {
    let project = Project::empty().with_devices();
    project.write("program.c", "int cuInit(unsigned);\nint main(void) { return cuInit(0); }");
    project.cc("program.c -o program -lcuda");
    let mut run = project.on("90", "gpu run -- ./program");
    run.env_remove("RLIT_CUPTI").env("CUDA_HOME", stand_in::toolkit());
    // It goes no further: the real CUPTI finds out that the driver is none.
    project.finish(&mut run).exits(126).says("not checked: cuptiSubscribe gave CUPTI error");
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn the_drivers_own_allocations_are_read_right() {
    let project = program(
        "CUcontext context; CUdeviceptr rows, range; size_t pitch; CUarray flat, cube; char host[40];
         CUmemGenericAllocationHandle handle;
         CUDA_ARRAY_DESCRIPTOR plane = {.Width = 3, .Format = CU_AD_FORMAT_HALF, .NumChannels = 2};
         CUDA_ARRAY3D_DESCRIPTOR box = {3, 5, 7, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 4};",
        "cuInit(0); cuCtxCreate(&context, 0, 0, 0);
         cuMemAllocPitch(&rows, &pitch, 100, 3, 4);
         cuArrayCreate(&flat, &plane);
         cuArray3DCreate(&cube, &box);
         cuMemHostRegister(host, sizeof host, 0);
         cuMemAddressReserve(&range, 8192, 0, 0, 0);
         cuMemCreate(&handle, 4096, 0, 0);
         cuMemRetainAllocationHandle(&handle, (void *)handle); cuMemRelease(handle);
         if (argc > 1) {
           cuMemFree(rows); cuArrayDestroy(flat); cuArrayDestroy(cube); cuMemHostUnregister(host);
           cuMemAddressFree(range, 8192); cuMemRelease(handle);
         } else cudaFreeArray((cudaArray_t)host);
         cuCtxDestroy(context);",
    );
    let run = project.run_on("90", "gpu run --keep kept -- ./program");
    insta::assert_snapshot!(run.exits(1).stderr);
    assert_eq!(project.run("gpu judge kept").exits(1).stdout, run.stderr);
    project.run_on("90", "gpu run --strict -- ./program tidy").exits(0);
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn threads_that_race_for_one_address_are_clean() {
    let project = program(
        "void *churn(void *own) { for (int i = 0; i < 5000; ++i) { cudaMalloc(&own, 8); cudaFree(own); } return 0; }",
        "pthread_t threads[8]; cudaFree(0);
         for (int i = 0; i < 8; ++i) pthread_create(&threads[i], 0, churn, 0);
         for (int i = 0; i < 8; ++i) pthread_join(threads[i], 0);",
    );
    assert_eq!(
        project.run_on("90", "gpu run -- ./program").exits(0).stderr,
        "rlit gpu: verdict: clean\n"
    );
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_runtime_that_resets_the_context_at_exit_excuses_no_leak() {
    let project = program("", "cudaMalloc(&p, 8); if (argc > 1) cuDevicePrimaryCtxReset(0);");
    let run = |args| project.finish(project.on("90", args).env("STAND_IN_RESETS_AT_EXIT", "1"));
    run("gpu run -- ./program").exits(1).says("verdict: failed: leak");
    run("gpu run -- ./program reset").exits(0).says("released-by-reset");
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn what_generated_code_calls_has_no_status() {
    let project =
        program("char __cudaInitModule(void);", "cudaFree(0); return !__cudaInitModule();");
    assert_eq!(
        project.run_on("90", "gpu run -- ./program").exits(0).stderr,
        "rlit gpu: verdict: clean\n"
    );
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_buffer_of_external_memory_must_be_freed_once() {
    let project = program(
        "CUdeviceptr buffer; CUDA_EXTERNAL_MEMORY_BUFFER_DESC part = {.offset = 512, .size = 96};",
        "cudaMalloc(&p, 8); cudaFree(p);
         cuExternalMemoryGetMappedBuffer(&buffer, 0, &part);
         if (argc > 1) cuMemFree(buffer);",
    );
    project.run_on("90", "gpu run -- ./program").exits(1).says("96 bytes of device memory");
    project.run_on("90", "gpu run -- ./program tidy").exits(0);
}
