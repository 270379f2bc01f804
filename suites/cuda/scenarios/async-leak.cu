// A reset does not release memory from a pool.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect leak -- %t 2>&1 | FileCheck %s

#include "check.h"

int main() {
  void *data;
  OK(cudaSetDevice(0));
  OK(cudaMallocAsync(&data, 2048, cudaStream_t{}));
  OK(cudaDeviceReset());
}

// CHECK: leak: cudaMallocAsync, 2048 bytes of pool memory, generation 1
