// A graph allocates at each launch, and not when the call is captured.
//
// RUN: %compile %s -o %t
// RUN: %gpu_run --strict -- %t frees-inside
// RUN: %gpu_run --strict -- %t frees-after
// RUN: %gpu_run --strict -- %t frees-on-launch
// RUN: %gpu_run --strict -- %t never-launched
// RUN: %gpu_run --expect leak=128B -- %t misses-the-last 2>&1 | FileCheck %s

#include "check.h"

int main(int argc, char **argv) {
  const bool frees_inside = is_mode(argc, argv, "frees-inside");
  const bool frees_on_launch = is_mode(argc, argv, "frees-on-launch");
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  void *data;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&data, 128, stream));
  if (frees_inside)
    OK(cudaFreeAsync(data, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph, frees_on_launch ? cudaGraphInstantiateFlagAutoFreeOnLaunch : 0));

  for (int left = is_mode(argc, argv, "never-launched") ? 0 : 3; left--;) {
    // CHECK: leak: cudaGraphLaunch, 128 bytes of pool memory, generation 1, at main (graph.cu:[[@LINE+1]])
    OK(cudaGraphLaunch(executable, stream));
    if (!frees_inside && (left ? !frees_on_launch : !is_mode(argc, argv, "misses-the-last")))
      OK(cudaFreeAsync(data, stream));
  }
  OK(cudaDeviceSynchronize());
}
