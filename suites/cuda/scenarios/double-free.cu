// The finding names the second free.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect double-free -- %t 2>&1 | FileCheck %s

#include "check.h"

int main() {
  void *data;
  OK(cudaMalloc(&data, 1024));
  OK(cudaFree(data));
  // CHECK: double-free: cudaFree, 1024 bytes of device memory, generation 1, at main (double-free.cu:[[@LINE+1]])
  cudaFree(data);
}
