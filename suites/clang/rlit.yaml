# CUDA and HIP in clang. No SDK and no GPU are needed.
version: 1
name: clang
suffixes: [.cu]
excludes: [Inputs]
# These are the host's side; each RUN line says which device it compiles for.
triples: [x86_64-unknown-linux-gnu, x86_64-pc-windows-msvc]
parameters:
  clang: ""
tools:
  clang:
    names: ["${param.clang}", clang-22, clang]
    hint: ci/install-compilers installs it
  ld_lld:
    names: [ld.lld-22, ld.lld]
    hint: ci/install-compilers installs it
  lld_link:
    names: [lld-link-22, lld-link]
    hint: ci/install-compilers installs it
probes:
  clang-22-or-newer:
    run: ["${tool.clang}", --version]
    matches: '(?<!Apple )clang version (2[2-9]|[3-9]\d)\.'
    hint: ci/install-compilers installs clang 22
  clang-22:
    run: ["${tool.clang}", --version]
    matches: 'clang version 22\.'
requires: [clang-22-or-newer]
substitutions:
  "%cuda_host": "%cc1 -x cuda -aux-triple nvptx64-nvidia-cuda -target-sdk-version=12.0"
  "%hip_host": "%cc1 -x hip -aux-triple amdgcn-amd-amdhsa -fhip-new-launch-api"
  "%cuda_device": "%cc1 -x cuda -fcuda-is-device -triple nvptx64-nvidia-cuda -aux-triple %target_triple"
  "%hip_device": "%cc1 -x hip -fcuda-is-device -triple amdgcn-amd-amdhsa -aux-triple %target_triple"
  "%cc1": '%clang -cc1 -std=c++17 -include "${here}/Inputs/cuda.h"'
  # Host code is registered only when it comes with a device binary; any bytes will do.
  "%gpu_binary": '-fcuda-include-gpubinary "${here}/Inputs/device.fatbin"'
