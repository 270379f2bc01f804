// How it ends since the fix: the free is skipped if the primary context is gone. With an argument
// this program does not reset, and the guard must let the free through.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --expect released-by-reset -- %t
// RUN: %gpu_run --strict -- %t no-reset

#include "guard.h"

int main(int argc, char **) {
  void *variable;
  OK(cudaMalloc(&variable, 400));
  if (argc == 1)
    OK(cudaDeviceReset());

  if (primary_context_is_active())
    OK(cudaFree(variable));
}
