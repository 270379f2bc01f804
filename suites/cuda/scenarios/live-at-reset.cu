// A reset releases what is live: a note, or a leak when strict.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run -- %t 2>&1 | FileCheck %s
// RUN: %gpu_run --strict --expect leak -- %t

#include "check.h"

int main() {
  void *data;
  OK(cudaSetDevice(0));
  OK(cudaMalloc(&data, 1024));
  OK(cudaDeviceReset());
}

// CHECK: note: released-by-reset: cudaMalloc, 1024 bytes of device memory, generation 1
// CHECK: verdict: clean
