# rlit --gpu-check --gpu-suppressions suppressions.yaml .
version: 1
suppress:
  - kind: leak
    api: cudaMallocHost
    stack: ["staging_buffer* (runtime.h)"]
    reason: The runtime keeps one buffer until the process ends.
unchecked:
  - test: "offload :: abort-while-mapped.cu"
    reason: It aborts on purpose.
