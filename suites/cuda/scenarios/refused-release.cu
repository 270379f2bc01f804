// A release that CUDA refused is a finding, even if the right one follows.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect invalid-free=1 -- %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: %gpu_run --expect invalid-free=1 -- %t unregister 2>&1 | FileCheck %s --check-prefix=UNREGISTER
// RUN: %gpu_run --expect double-free=1 -- %t pool-twice

#include "check.h"

int main(int argc, char **argv) {
  static char host[64];
  void *pinned, *pooled;
  OK(cudaMallocHost(&pinned, 256));
  OK(cudaMallocAsync(&pooled, 128, cudaStream_t{}));
  OK(cudaFreeAsync(pooled, cudaStream_t{}));

  // PINNED: invalid-free: cudaFree, 256 bytes of pinned memory
  if (is_mode(argc, argv, "pinned"))
    cudaFree(pinned);
  // UNREGISTER: invalid-free: cudaHostUnregister
  if (is_mode(argc, argv, "unregister"))
    cudaHostUnregister(host);
  if (is_mode(argc, argv, "pool-twice") && cudaFreeAsync(pooled, cudaStream_t{}) == cudaSuccess)
    return 3;
  OK(cudaFreeHost(pinned));
}
