// Memory that is freed is clean.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t

#include "check.h"

int main() {
  void *device, *managed, *pinned, *pitched;
  size_t pitch;
  OK(cudaMalloc(&device, 1024));
  OK(cudaMallocManaged(&managed, 64));
  OK(cudaMallocHost(&pinned, 256));
  OK(cudaMallocPitch(&pitched, &pitch, 100, 4));
  OK(cudaFree(device));
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(pitched));
}
