// REQUIRES: gpu, cupti
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t | FileCheck %s
// CHECK: host [[#SUM:]], device [[#SUM]]{{$}}

#include "check.h"
#include <vector>

constexpr int block_size = 256;

// Adds within each warp by shuffles, then across warps through shared memory.
extern "C" __global__ void reduce(int count, const unsigned *values, unsigned *total) {
  __shared__ unsigned by_warp[block_size / 32];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = i < count ? values[i] : 0;
  for (int distance = 16; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0)
    by_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < block_size / 32)
    atomicAdd(total, by_warp[threadIdx.x]);
}

int main() {
  const int count = 100003;
  std::vector<unsigned> values(count);
  unsigned expected = 0, result = 0;
  for (int i = 0; i < count; ++i)
    expected += values[i] = i * 7 % 1001;

  unsigned *device_values, *total;
  OK(cudaMalloc(&device_values, count * sizeof(unsigned)));
  OK(cudaMalloc(&total, sizeof result));
  OK(cudaMemcpy(device_values, values.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice));
  OK(cudaMemcpy(total, &result, sizeof result, cudaMemcpyHostToDevice));
  reduce<<<(count + block_size - 1) / block_size, block_size>>>(count, device_values, total);
  OK(cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost));
  OK(cudaFree(device_values));
  OK(cudaFree(total));
  std::printf("host %u, device %u\n", expected, result);
}
