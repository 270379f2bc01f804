#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

// Ends the program if a call that is meant to succeed does not.
#define OK(call)                                                                         \
  do {                                                                                   \
    cudaError_t status = (call);                                                         \
    if (status != cudaSuccess) {                                                         \
      std::fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, status);    \
      std::exit(3);                                                                      \
    }                                                                                    \
  } while (0)

// Whether the program's argument is `mode`.
inline bool is_mode(int argc, char **argv, const char *mode) { return argc > 1 && !std::strcmp(argv[1], mode); }
