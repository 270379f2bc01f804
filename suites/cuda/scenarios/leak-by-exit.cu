// So has memory that is live at a call of exit().
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect leak -- %t 2>&1 | FileCheck %s

#include "check.h"

int main() {
  void *data;
  OK(cudaSetDevice(0));
  OK(cudaMalloc(&data, 512));
  std::exit(0);
}

// CHECK: leak: cudaMalloc, 512 bytes of device memory, generation 1
