// A launch, copy or fill that CUDA refused did nothing, whether or not the program noticed.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect refused-call=1 -- %t launch 2>&1 | FileCheck %s --check-prefix=LAUNCH
// RUN: %gpu_run --expect refused-call=2 -- %t past-the-end 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: %gpu_run --expect stale-pointer=4 -- %t stale 2>&1 | FileCheck %s --check-prefix=STALE

#include "check.h"

__global__ void nothing() {}
__device__ char symbol[64];

int main(int argc, char **argv) {
  static char host[4 << 20];
  char *live, *stale;
  OK(cudaMalloc(&live, 64));
  OK(cudaMalloc(&stale, 1024));
  OK(cudaFree(stale));

  if (is_mode(argc, argv, "launch"))
    // LAUNCH: refused-call: cudaLaunchKernel, error {{.*}} at main (refused-work.cu:[[@LINE+1]])
    nothing<<<1, 4096>>>();

  if (is_mode(argc, argv, "past-the-end")) {
    // PAST: refused-call: cudaMemcpy, error 1, generation 1, at main (refused-work.cu:[[@LINE+1]])
    cudaMemcpy(live, host, sizeof host, cudaMemcpyHostToDevice);
    // PAST: refused-call: cudaMemset, error 1
    cudaMemset(live, 0, sizeof host);
  }

  if (is_mode(argc, argv, "stale")) {
    // STALE: stale-pointer: cudaMemcpy2D, 1024 bytes
    cudaMemcpy2D(stale, 64, host, 64, 64, 2, cudaMemcpyHostToDevice);
    cudaMemcpy3DParms box = {};
    box.srcPtr = {host, 64, 64, 2};
    box.dstPtr = {stale, 64, 64, 2};
    box.extent = {64, 2, 2};
    box.kind = cudaMemcpyHostToDevice;
    // STALE: stale-pointer: cudaMemcpy3D, 1024 bytes
    cudaMemcpy3D(&box);
    // STALE: stale-pointer: cudaMemcpyPeer, 1024 bytes
    cudaMemcpyPeer(live, 0, stale, 0, 8);
    // STALE: stale-pointer: cudaMemcpyToSymbol, 1024 bytes
    cudaMemcpyToSymbol(symbol, stale, 8, 0, cudaMemcpyDeviceToDevice);
  }
  OK(cudaFree(live));
}
