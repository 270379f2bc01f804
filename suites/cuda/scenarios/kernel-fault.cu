// A fault poisons the context, so that the free fails: that is no leak. The next process on the
// device is unaffected.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect device-error -- %t 2>&1 | FileCheck %s
// RUN: %gpu_run --strict -- %t no-fault

#include "check.h"

__global__ void fault(int *nowhere) { *nowhere = 1; }

int main(int argc, char **) {
  void *data;
  OK(cudaMalloc(&data, 1024));
  if (argc == 1)
    fault<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
  cudaFree(data);
}

// CHECK: device-error: {{.*}}, error 7{{[0-9][0-9]}}, generation 1
