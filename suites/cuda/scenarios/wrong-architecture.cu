// A kernel that was built only for another architecture never runs, and the program exits 0.
//
// REQUIRES: cuda-nvcc
// UNSUPPORTED: gpu-sm_75
// RUN: %compile -arch=compute_75 -code=sm_75 %s -o %t
// RUN: %gpu_run --expect refused-call=1 -- %t 2>&1 | FileCheck %s
// CHECK: refused-call: cudaLaunchKernel

#include "check.h"

__global__ void foreign() {}

int main() {
  OK(cudaSetDevice(0));
  foreign<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
}
