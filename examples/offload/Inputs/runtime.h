// A tiny offloading runtime.
#pragma once

#include <cstddef>
#include <cuda_runtime.h>

// Copies `host` to the device for as long as it lives, and then back.
struct Mapping {
  Mapping(void *host, size_t size) : host(host), size(size) {
    cudaMalloc(&device, size);
    cudaMemcpy(device, host, size, cudaMemcpyHostToDevice);
  }
  ~Mapping() {
    cudaMemcpy(host, device, size, cudaMemcpyDeviceToHost);
    cudaFree(device);
  }
  void *host, *device = nullptr;
  size_t size;
};

// Made on first use, and kept until the process ends.
inline void *staging_buffer() {
  static void *buffer;
  if (!buffer)
    cudaMallocHost(&buffer, 4096);
  return buffer;
}
