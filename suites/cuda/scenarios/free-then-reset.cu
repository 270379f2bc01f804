// A reset that finds nothing live is clean.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t

#include "check.h"

int main() {
  void *data;
  OK(cudaMalloc(&data, 1024));
  OK(cudaFree(data));
  OK(cudaDeviceReset());
}
