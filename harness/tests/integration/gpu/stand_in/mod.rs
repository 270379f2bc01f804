//! Builds the stand-in libraries in a test's folder, and runs rlit with them.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Project;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/integration/gpu/stand_in");

pub fn toolkit() -> PathBuf {
    std::env::var_os("CUDA_HOME")
        .expect("run ci/install-cuda, and set CUDA_HOME to what it prints")
        .into()
}

impl Project {
    /// `args` may name the stand-ins' sources as `$S`.
    pub fn cc(&self, args: &str) {
        let args = args.split(' ').map(|arg| arg.replace("$S", SOURCES));
        let mut cc = Command::new("cc");
        if let Some(toolkit) = std::env::var_os("CUDA_HOME") {
            cc.arg("-DHAS_TOOLKIT").arg("-I").arg(Path::new(&toolkit).join("include"));
        }
        self.finish(cc.args(args).args(["-L.", "-Wl,-rpath-link,."]).current_dir(self.root()))
            .exits(0);
    }

    fn library(&self, name: &str, args: &str) {
        self.cc(&format!("-shared -fPIC -Wl,-soname,{name} -o {name} {args}"));
    }

    fn driver(&self, args: &str) {
        self.library("libcuda.so.1", args);
        // For the linker.
        std::os::unix::fs::symlink("libcuda.so.1", self.path("libcuda.so")).unwrap();
    }

    /// A driver that only lists devices.
    pub fn with_devices(self) -> Self {
        self.driver("$S/devices.c -ldl");
        self
    }

    pub fn with_cuda(self) -> Self {
        assert!(toolkit().join("include/cupti.h").exists(), "the toolkit lacks CUPTI's headers");
        self.library("libcupti.so", "$S/cupti.c");
        self.driver("$S/devices.c $S/driver.c -lcupti -ldl -pthread");
        self.library("libcudart.so", "$S/runtime.c -lcuda -lcupti");
        self
    }

    /// Builds `./NAME` from declarations and the body of `main`.
    pub fn cuda_program(self, name: &str, declarations: &str, body: &str) -> Self {
        let headers = "cuda.h cuda_runtime_api.h pthread.h signal.h stdlib.h sys/wait.h unistd.h";
        let headers: String = headers.split(' ').map(|it| format!("#include <{it}>\n")).collect();
        let source = format!(
            "{headers}void *p;\n{declarations}\nint main(int argc, char **argv) {{\n{body}\n}}\n"
        );
        self.write(&format!("{name}.c"), source);
        self.cc(&format!("-g {name}.c -o {name} -lcudart -lcuda -lcupti -pthread"));
        self
    }

    /// rlit on a machine whose devices have these capabilities.
    pub fn on(&self, devices: &str, args: &str) -> Command {
        self.on_machine(self.command(args), devices)
    }

    pub fn on_machine(&self, mut command: Command, devices: &str) -> Command {
        command.env("LD_LIBRARY_PATH", self.root()).env("STAND_IN_DEVICES", devices);
        command.env("RLIT_CUPTI", self.path("libcupti.so")).env_remove("CUDA_VISIBLE_DEVICES");
        command.env("RLIT_GPU_SLOTS", self.path("slots"));
        command
    }

    pub fn run_on(&self, devices: &str, args: &str) -> crate::support::Run {
        self.finish(&mut self.on(devices, args))
    }
}
