// Memory of each kind that is live when main returns has leaked.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect leak -- %t 2>&1 | FileCheck %s

#include "check.h"

int main() {
  void *device, *managed, *pinned;
  OK(cudaSetDevice(0));
  // CHECK: leak: cudaMalloc, 1024 bytes of device memory, generation 1, at main (leak.cu:[[@LINE+1]])
  OK(cudaMalloc(&device, 1024));
  // CHECK: leak: cudaMallocManaged, 64 bytes of managed memory, generation 1
  OK(cudaMallocManaged(&managed, 64));
  // CHECK: leak: cudaMallocHost, 256 bytes of pinned memory, generation 1
  OK(cudaMallocHost(&pinned, 256));
}
