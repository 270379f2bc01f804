// So it is right to free pool memory after a reset, and the new context is not needless.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t

#include "check.h"

int main() {
  void *data;
  OK(cudaMallocAsync(&data, 2048, cudaStream_t{}));
  OK(cudaDeviceReset());
  OK(cudaFreeAsync(data, cudaStream_t{}));
  OK(cudaDeviceSynchronize());
}
