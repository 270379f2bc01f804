#pragma once

#include "driver.h"

// The question that flang asks before it frees a main program's device variables. It goes to the
// driver, since most of the runtime's calls would make the context that it asks about.
inline bool primary_context_is_active() {
  int device = 0, is_active = 0;
  unsigned flags = 0;
  OK(cudaGetDevice(&device));
  DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &is_active);
  return is_active;
}
