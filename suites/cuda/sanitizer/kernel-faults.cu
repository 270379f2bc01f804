// Each tool finds its own fault at its line, and passes the program without one.
//
// RUN: %compile -lineinfo %s -o %t
// RUN: %gpu_run --checker memcheck --expect device-error -- %t overrun 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: %gpu_run --checker racecheck --expect race -- %t race 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %gpu_run --checker initcheck --expect uninitialized-read -- %t read 2>&1 | FileCheck %s --check-prefix=READ
// RUN: %gpu_run --checker synccheck --expect barrier-error -- %t barrier 2>&1 | FileCheck %s --check-prefix=BARRIER
// RUN: %gpu_run --checker memcheck -- %t
// RUN: %gpu_run --checker racecheck -- %t
// RUN: %gpu_run --checker initcheck -- %t
// RUN: %gpu_run --checker synccheck -- %t

#include "check.h"

// PAST: device-error: {{.*}}at fill{{.*}} (kernel-faults.cu:[[@LINE+1]]): Invalid __global__ write
__global__ void fill(int *data) { data[threadIdx.x] = 1; }

__global__ void race(int *data) {
  volatile __shared__ int shared;
  // RACE: race: {{.*}}at race{{.*}} (kernel-faults.cu:[[@LINE+1]])
  shared = threadIdx.x;
  data[threadIdx.x] = shared;
}

// READ: uninitialized-read: {{.*}}at increment{{.*}} (kernel-faults.cu:[[@LINE+1]])
__global__ void increment(int *data) { data[threadIdx.x] += 1; }

// BARRIER: barrier-error: {{.*}}at {{.*}}Barrier error
__global__ void barrier(int *data) {
  if (threadIdx.x <= 16)
    __syncwarp(0xffff);
  data[threadIdx.x] = 1;
}

int main(int argc, char **argv) {
  int *data;
  OK(cudaMalloc(&data, 64 * sizeof *data));
  if (!is_mode(argc, argv, "read"))
    fill<<<1, is_mode(argc, argv, "overrun") ? 65 : 64>>>(data);
  increment<<<1, 64>>>(data);
  if (is_mode(argc, argv, "race"))
    race<<<1, 64>>>(data);
  if (is_mode(argc, argv, "barrier"))
    barrier<<<1, 32>>>(data);
  cudaDeviceSynchronize();
  cudaFree(data);
}
