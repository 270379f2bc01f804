// A needless call after a reset pays for a whole new context.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect context-revived -- %t 2>&1 | FileCheck %s

#include "check.h"

int main() {
  void *data;
  OK(cudaMalloc(&data, 1024));
  OK(cudaFree(data));
  OK(cudaDeviceReset());
  OK(cudaDeviceSynchronize());
}

// CHECK: context-revived: cudaDeviceSynchronize, generation 2
