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
        // Tried first, so a real driver on this machine would otherwise win.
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

    /// rlit on a machine whose devices have these capabilities.
    pub fn on(&self, devices: &str, args: &str) -> Command {
        let mut command = self.command(args);
        command.env("LD_LIBRARY_PATH", self.root()).env("STAND_IN_DEVICES", devices);
        command.env("RLIT_CUPTI", self.path("libcupti.so")).env_remove("CUDA_VISIBLE_DEVICES");
        command
    }

    pub fn run_on(&self, devices: &str, args: &str) -> crate::support::Run {
        self.finish(&mut self.on(devices, args))
    }
}
