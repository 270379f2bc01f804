// Without -fgpu-rdc, two translation units that use one inline device variable should link too.
// two-units-discarded.cu shows why they do not with clang 22.

// REQUIRES: ld_lld
// XFAIL: clang-22

// DEFINE: %{compile} = %cuda_host %gpu_binary -triple x86_64-unknown-linux-gnu -pic-level 2 -emit-obj
// RUN: %{compile} %s -o %t.first.o
// RUN: %{compile} %S/../Inputs/uses-gain.cu -o %t.second.o
// RUN: %ld_lld -shared %t.first.o %t.second.o -o %t.so

inline __device__ int gain = 1;

void *first_user() { return &gain; }
