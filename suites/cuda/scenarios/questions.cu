// A program may learn something from a call that fails.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t 2>&1 | FileCheck %s
// CHECK: note: api-error: cudaMalloc, error 2

#include "check.h"

int main() {
  void *data;
  OK(cudaSetDevice(0));
  cudaStreamQuery(cudaStream_t{});
  if (cudaMalloc(&data, size_t{1} << 46) != cudaSuccess)
    OK(cudaMalloc(&data, 64));
  OK(cudaFree(data));
}
