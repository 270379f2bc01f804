# Faults inside kernels, which only compute-sanitizer's tools can see.
requires: [gpu, compute-sanitizer, cuda-nvcc]
