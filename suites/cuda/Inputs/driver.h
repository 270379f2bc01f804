#pragma once

#include "check.h"
#include <cuda.h>
#include <dlfcn.h>

// Calls a function of the driver, which is found at run time so that linking needs no driver.
#define DRIVER(function, ...)                                                            \
  do {                                                                                   \
    void *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), #function);                    \
    if (!found || reinterpret_cast<decltype(&function)>(found)(__VA_ARGS__)) {           \
      std::fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #function);         \
      std::exit(3);                                                                      \
    }                                                                                    \
  } while (0)
