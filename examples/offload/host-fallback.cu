// RUN: %compile-run-and-check-generic
// CHECK: 49

#include <cstdio>

__host__ __device__ int square(int value) { return value * value; }

int main() { std::printf("%d\n", square(7)); }
