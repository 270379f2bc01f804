// REQUIRES: gpu, cupti
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t | FileCheck %s
// CHECK: {{^}}0 of 1961 differ

#include "check.h"

constexpr int tile_size = 16, rows = 37, columns = 53;

extern "C" __global__ void transpose(const int *in, int *out) {
  __shared__ int tile[tile_size][tile_size + 1];
  int top = blockIdx.y * tile_size, left = blockIdx.x * tile_size;
  int x = threadIdx.x, y = threadIdx.y;
  if (top + y < rows && left + x < columns)
    tile[y][x] = in[(top + y) * columns + left + x];
  __syncthreads();
  if (left + y < columns && top + x < rows)
    out[(left + y) * rows + top + x] = tile[x][y];
}

int main() {
  const int count = rows * columns;
  int *in, *out;
  OK(cudaMallocManaged(&in, count * sizeof(int)));
  OK(cudaMallocManaged(&out, count * sizeof(int)));
  for (int i = 0; i < count; ++i)
    in[i] = i + 1, out[i] = 0;

  transpose<<<dim3(columns / tile_size + 1, rows / tile_size + 1), dim3(tile_size, tile_size)>>>(in, out);
  OK(cudaDeviceSynchronize());

  int wrong = 0;
  for (int i = 0; i < count; ++i)
    wrong += out[i % columns * rows + i / columns] != in[i];
  std::printf("%d of %d differ\n", wrong, count);
  OK(cudaFree(in));
  OK(cudaFree(out));
}
