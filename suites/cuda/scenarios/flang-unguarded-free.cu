// How a CUDA Fortran main program once ended: flang freed its device variables, even after the
// user's own reset. The free makes a new context, and fails in it.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect stale-pointer,context-revived -- %t 2>&1 | FileCheck %s

#include "check.h"

int main() {
  void *variable;
  OK(cudaMalloc(&variable, 400));
  OK(cudaDeviceReset());

  cudaFree(variable);
}

// CHECK-DAG: context-revived: cudaFree, generation 2
// CHECK-DAG: stale-pointer: cudaFree, 400 bytes of device memory, generation 1
