// REQUIRES: gpu
// RUN: %compile-run-and-check-generic
// CHECK: reused

#include "runtime.h"
#include <cstdio>

int main() {
  void *first = staging_buffer();
  std::puts(first && first == staging_buffer() ? "reused" : "lost");
}
