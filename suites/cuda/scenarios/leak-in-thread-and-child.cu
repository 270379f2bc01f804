// Threads and child processes are traced too.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect leak -- %t 2>&1 | FileCheck %s

#include "check.h"
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static void leak(size_t size) {
  void *data;
  OK(cudaSetDevice(0));
  OK(cudaMalloc(&data, size));
}

int main() {
  // CUDA does not survive a fork, so this comes before the first call.
  if (fork() == 0) {
    leak(111);
    return 0;
  }
  int status = 1;
  wait(&status);
  std::thread(leak, 222).join();
  return status != 0;
}

// CHECK-DAG: leak: cudaMalloc, 111 bytes of device memory
// CHECK-DAG: leak: cudaMalloc, 222 bytes of device memory
