# CUDA Fortran in flang. No SDK and no GPU are needed.
version: 1
name: flang
suffixes: [.cuf, .test]
excludes: [Inputs]
triples: [x86_64-unknown-linux-gnu, x86_64-pc-windows-msvc]
parameters:
  flang: ""
  bbc: ""
tools:
  flang:
    names: ["${param.flang}", flang-22, flang]
    hint: ci/install-compilers installs it
  bbc:
    names: ["${param.bbc}", bbc-22, bbc]
    hint: ci/install-compilers installs it
probes:
  flang-22-or-newer:
    run: ["${tool.flang}", --version]
    matches: 'flang version (2[2-9]|[3-9]\d)\.'
    hint: ci/install-compilers installs flang 22
  flang-22:
    run: ["${tool.flang}", --version]
    matches: 'flang version 22\.'
  bbc-22-or-newer:
    run: ["${tool.bbc}", --version]
    matches: 'LLVM version (2[2-9]|[3-9]\d)\.'
    hint: ci/install-compilers installs it with flang 22
  bbc-22:
    run: ["${tool.bbc}", --version]
    matches: 'LLVM version 22\.'
substitutions:
  "%flang_fc1": "%flang -fc1"
