// A reset unregisters host memory too.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect released-by-reset=4096B,stale-pointer,context-revived -- %t

#include "check.h"

int main() {
  alignas(4096) static char host[4096];
  OK(cudaHostRegister(host, sizeof host, 0));
  OK(cudaDeviceReset());
  return cudaHostUnregister(host) == cudaSuccess;
}
