// A launch after the reset makes the context active again, and the guard lets a stale pointer by.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect stale-pointer -- %t 2>&1 | FileCheck %s

#include "guard.h"

__global__ void nothing() {}

int main() {
  void *variable;
  OK(cudaMalloc(&variable, 400));
  OK(cudaDeviceReset());
  nothing<<<1, 1>>>();
  OK(cudaDeviceSynchronize());

  if (primary_context_is_active())
    cudaFree(variable);
}

// CHECK: stale-pointer: cudaFree, 400 bytes of device memory, generation 1
