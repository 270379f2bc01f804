// What the tracer did not see is never clean. In a test that would be UNRESOLVED, so these runs are
// cut off from the rlit that runs the test.
//
// DEFINE: %{outside} = env -u RLIT_TROUBLE_FLAG
// RUN: %compile %s -o %t
// RUN: not %{outside} %gpu_run -- %t finalize 2>&1 | FileCheck %s --check-prefixes=DETACHED,CHECK
// RUN: not %{outside} CUDA_VISIBLE_DEVICES= %gpu_run -- %t 2>&1 | FileCheck %s
// DETACHED: not checked: the tracer was detached
// CHECK: verdict: not checked

#include "check.h"
#include <dlfcn.h>

int main(int argc, char **argv) {
  void *data;
  cudaFree(nullptr);
  const char *cupti = std::getenv("RLIT_CUPTI");
  if (is_mode(argc, argv, "finalize") && cupti)
    reinterpret_cast<int (*)()>(dlsym(dlopen(cupti, RTLD_NOW), "cuptiFinalize"))();
  cudaMalloc(&data, 64);
}
