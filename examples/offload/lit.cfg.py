# A suite in the style of LLVM's offload tests: an ordinary lit config, which defines `gpu` itself.
# ruff: noqa: F821
import os
import shlex
import shutil
import subprocess
import sys

import lit.formats

config.name = "offload"
config.suffixes = [".cu"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()

nvcc = shutil.which(os.path.join(os.environ.get("CUDA_HOME", ""), "bin", "nvcc")) or shutil.which("nvcc")
config.unsupported = nvcc is None

start_driver = "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0))"
if subprocess.run([sys.executable, "-c", start_driver], capture_output=True, check=False).returncode == 0:
    config.available_features.add("gpu")

flags = lit_config.params.get("cuda_flags", "")
config.substitutions += [
    ("%compile-run-and-check-generic", "%compile-generic && %t | FileCheck %s"),
    ("%compile-generic", f"{shlex.quote(nvcc or 'nvcc')} -g {flags} -I %S/Inputs %s -o %t"),
]
