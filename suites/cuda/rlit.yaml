# Needs a CUDA toolkit, and for the runs a GPU. See docs/gpu.md.
name: cuda
suffixes: [.cu, .test]
excludes: [Inputs]
timeout: 300
parameters:
  cuda_compiler: nvcc
  cuda_flags: ""
cuda:
  compiler: ${param.cuda_compiler}
requires: [cuda-cc]
substitutions:
  "%compile": "%cuda_cc -g -I %S/../Inputs ${param.cuda_flags}"
