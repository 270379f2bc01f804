// A copy can be given a stale pointer too.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect stale-pointer,context-revived -- %t 2>&1 | FileCheck %s

#include "check.h"

int main() {
  char *data, host[8] = {};
  OK(cudaMalloc(&data, 1024));
  OK(cudaDeviceReset());
  cudaMemcpy(data + 16, host, sizeof host, cudaMemcpyHostToDevice);
}

// CHECK: stale-pointer: cudaMemcpy, 1024 bytes of device memory, generation 1
