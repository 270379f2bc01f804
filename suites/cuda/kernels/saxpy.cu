// REQUIRES: gpu, cupti
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t | FileCheck %s
// CHECK: {{^}}0 of 10007 differ

#include "check.h"
#include <vector>

extern "C" __global__ void saxpy(int count, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    y[i] = a * x[i] + y[i];
}

int main() {
  // No multiple of the block size, and small whole numbers so that rounding plays no part.
  const int count = 10007;
  const size_t bytes = count * sizeof(float);
  std::vector<float> x(count), y(count), result(count);
  for (int i = 0; i < count; ++i)
    x[i] = i % 97 + 1, y[i] = i % 13;

  float *device_x, *device_y;
  OK(cudaMalloc(&device_x, bytes));
  OK(cudaMalloc(&device_y, bytes));
  OK(cudaMemcpy(device_x, x.data(), bytes, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(device_y, y.data(), bytes, cudaMemcpyHostToDevice));
  saxpy<<<(count + 255) / 256, 256>>>(count, 3, device_x, device_y);
  OK(cudaMemcpy(result.data(), device_y, bytes, cudaMemcpyDeviceToHost));
  OK(cudaFree(device_x));
  OK(cudaFree(device_y));

  int wrong = 0;
  for (int i = 0; i < count; ++i)
    wrong += result[i] != 3 * x[i] + y[i];
  std::printf("%d of %d differ\n", wrong, count);
}
