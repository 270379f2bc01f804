//! The real tracer, loaded by a stand-in driver that is built against NVIDIA's headers.

use std::process::Command;

use super::stand_in;
use crate::support::{Project, RLIT};

fn program(declarations: &str, body: &str) -> Project {
    Project::empty().with_cuda().cuda_program("program", declarations, body)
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
fn the_check_for_a_real_gpu_runs_to_its_end_and_passes_no_kernel_that_has_not_run() {
    let project = Project::empty().with_cuda();
    let mut check = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../ci/gpu-check"));
    check.args([RLIT, "out"]).current_dir(project.root()).env("GPU_CHECK_SECONDS", "1500").arg(
        format!(
            "-Dcuda_flags=-cudart none -cudadevrt none -L{0} -lcudart -Xlinker -rpath-link,{0}",
            project.root().display()
        ),
    );
    let wheel = project.path("site/nvidia/cu13/lib");
    std::fs::create_dir_all(&wheel).unwrap();
    std::os::unix::fs::symlink(project.path("libcupti.so"), wheel.join("libcupti.so.13")).unwrap();
    let mut check = project.on_machine(check, "90");
    let run =
        project.finish(check.env("RLIT_CUPTI", "gone").env("PYTHONPATH", project.path("site")));
    run.exits(1).says("cupti: $ROOT/site/nvidia/cu13/lib/libcupti.so.13").says(" ms traced");
    let is_verdict = |line: &&str| line.contains("FAILED") || line.starts_with("assumption");
    let mut verdicts: Vec<&str> = run.stdout.lines().filter(is_verdict).collect();
    verdicts.sort();
    insta::assert_snapshot!("gpu_check", verdicts.join("\n"));
    let mut list = Command::new("tar");
    let packed = project.finish(list.arg("-tf").arg(project.path("out/gpu-check.tar.gz")));
    packed.says("graph/frees-after/tracer.txt").says(".trace").does_not_say(".callbacks");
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

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn the_addresses_in_a_copys_structure_are_read_right() {
    let project = program(
        "char host[8]; CUdeviceptr own = (CUdeviceptr)host;",
        "cudaMalloc(&p, 8); cudaFree(p); CUdeviceptr stale = (CUdeviceptr)p;
         cuMemcpy2D(&(CUDA_MEMCPY2D){.srcDevice = stale, .dstDevice = own});
         cuMemcpy2D(&(CUDA_MEMCPY2D){.srcDevice = own, .dstDevice = stale});
         cuMemcpy3D(&(CUDA_MEMCPY3D){.srcDevice = stale, .dstDevice = own});
         cuMemcpy3D(&(CUDA_MEMCPY3D){.srcDevice = own, .dstDevice = stale});
         cudaMemcpy3DPeer(&(struct cudaMemcpy3DPeerParms){.srcPtr = {p}, .dstPtr = {host}});
         cudaMemcpy3DPeer(&(struct cudaMemcpy3DPeerParms){.srcPtr = {host}, .dstPtr = {p}});
         cuMemRelease(0);",
    );
    project.run_on("90", "gpu run --expect stale-pointer=6,invalid-free=1 -- ./program").exits(0);
}

#[test]
#[ignore = "needs a CUDA toolkit in CUDA_HOME"]
fn a_tracer_that_is_detached_before_any_context_says_so_and_keeps_its_callbacks() {
    let project = program(
        "int cuptiFinalize(void); int device;",
        "cudaGetDevice(&device); cuptiFinalize(); cudaMalloc(&p, 8);",
    );
    let mut run = project.on("90", "gpu run --keep kept -- ./program");
    project.finish(run.env("RLIT_CUDA_RAW_CALLBACKS", "1")).exits(126).says("was detached");
    let mut show = Command::new("sh");
    let raw = project.finish(show.args(["-c", "cat kept/*.callbacks"]).current_dir(project.root()));
    raw.says("runtime < cudaGetDevice 0 = 0").does_not_say("cudaMalloc");
}

#[test]
fn a_driver_that_is_older_than_the_toolkit_is_named() {
    let project = Project::native("cuda: {}")
        .with_devices()
        .file("kit/include/cuda.h", "#define CUDA_VERSION 13000\n")
        .file("libcupti.so", "")
        .file("program.c", "int cuInit(unsigned);\nint main(void) { return cuInit(0); }")
        .test("a", "RUN: true");
    project.cc("program.c -o program -lcuda");
    for args in ["gpu list", "gpu run -- ./program", "s"] {
        let run = |version| {
            project.finish(
                project.on("90", args).env("CUDA_HOME", "kit").env("STAND_IN_VERSION", version),
            )
        };
        run("12040").says("the driver is for CUDA 12.4, and so older than the toolkit, CUDA 13.0");
        run("13000").does_not_say("older");
    }
}
