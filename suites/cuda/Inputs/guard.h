#pragma once

#include "check.h"
#include <cuda.h>
#include <dlfcn.h>

// The question that flang asks before it frees a main program's device variables. It goes to the
// driver, since most of the runtime's calls would make the context that it asks about.
inline bool primary_context_is_active() {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  void *found = driver ? dlsym(driver, "cuDevicePrimaryCtxGetState") : nullptr;
  int device = 0, is_active = 0;
  unsigned flags = 0;
  OK(cudaGetDevice(&device));
  if (!found || reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(found)(device, &flags, &is_active)) {
    std::fputs("the driver did not give the primary context's state\n", stderr);
    std::exit(3);
  }
  return is_active;
}
