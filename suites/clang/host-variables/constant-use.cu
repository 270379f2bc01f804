// Device code may use a host variable's size, type and constant value, which need no host memory.

// RUN: %cuda_device -fsyntax-only -verify=dev %s
// RUN: %hip_device -fsyntax-only -verify=dev %s
// RUN: %cuda_host -fsyntax-only -verify=host %s
// RUN: %hip_host -fsyntax-only -verify=host %s
// RUN: %cuda_device -emit-llvm -o - %s | FileCheck %s --implicit-check-not=cpu_
// RUN: %hip_device -emit-llvm -o - %s | FileCheck %s --implicit-check-not=cpu_

// dev-no-diagnostics
// host-no-diagnostics

int cpu_table[10];
const int cpu_limit = 8;
constexpr float cpu_scale = 0.5f;

struct Settings {
  static constexpr int cpu_depth = 3;
};

// CHECK-LABEL: define {{.*}} @_Z4sizev(
// CHECK: ret i32 40
__device__ int size() { return sizeof(cpu_table); }

// CHECK-LABEL: define {{.*}} @_Z4typev(
// CHECK: ret i32 4
__device__ int type() { return alignof(decltype(+cpu_table[0])); }

// CHECK-LABEL: define {{.*}} @_Z5limitv(
// CHECK: ret i32 8
__device__ int limit() { return cpu_limit; }

// CHECK-LABEL: define {{.*}} @_Z5scalev(
// CHECK: ret float 5.000000e-01
__device__ float scale() { return cpu_scale; }

// CHECK-LABEL: define {{.*}} @_Z5depthPi(
// CHECK: store i32 3, ptr
__global__ void depth(int *out) { *out = Settings::cpu_depth; }
