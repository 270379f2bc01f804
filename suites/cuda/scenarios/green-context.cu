// A green context is a part of the primary one. Memory that is allocated in it outlives it, and goes
// with a reset.
//
// REQUIRES: cuda-12.4+
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t free
// RUN: %gpu_run --expect released-by-reset=96B -- %t reset

#include "driver.h"

int main(int argc, char **argv) {
  CUdevResource processors;
  CUdevResourceDesc description;
  CUgreenCtx green;
  CUcontext context;
  void *data;
  OK(cudaSetDevice(0));
  DRIVER(cuDeviceGetDevResource, 0, &processors, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevResourceGenerateDesc, &description, &processors, 1);
  DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuCtxFromGreenCtx, &context, green);
  DRIVER(cuCtxSetCurrent, context);
  OK(cudaMalloc(&data, 96));
  DRIVER(cuCtxSetCurrent, nullptr);
  DRIVER(cuGreenCtxDestroy, green);
  OK(cudaSetDevice(0));
  OK(is_mode(argc, argv, "reset") ? cudaDeviceReset() : cudaFree(data));
}
