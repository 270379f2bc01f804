// Allocates and frees as fast as it can, for ci/gpu-check to time the checkers on.

#include "check.h"

int main(int argc, char **argv) {
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 1000;
  void *blocks[16];
  for (int round = 0; round < rounds; ++round) {
    for (void *&block : blocks)
      OK(cudaMalloc(&block, 4096));
    for (void *block : blocks)
      OK(cudaFree(block));
  }
}
