// REQUIRES: gpu
// RUN: %compile-run-and-check-generic
// CHECK: 1 4 9 16

#include "runtime.h"
#include <cstdio>

__global__ void square(int *values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main() {
  int values[] = {1, 2, 3, 4};
  {
    Mapping mapped(values, sizeof values);
    square<<<1, 4>>>(static_cast<int *>(mapped.device));
  }
  std::printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}
