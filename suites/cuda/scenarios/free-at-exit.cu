// A free in an exit handler is in time. The handler is registered after the runtime has started,
// so that it runs before the runtime's own.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t

#include "check.h"

static void *data;

int main() {
  OK(cudaMalloc(&data, 1024));
  std::atexit([] { cudaFree(data); });
}
