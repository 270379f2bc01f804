// An inline device variable is registered with the runtime only if host code uses it.

// RUN: %cuda_host %gpu_binary -emit-llvm -o - %s | FileCheck %s -DAPI=cuda --implicit-check-not=unseen
// RUN: %cuda_host %gpu_binary -fgpu-rdc -emit-llvm -o - %s | FileCheck %s -DAPI=cuda --implicit-check-not=unseen
// RUN: %hip_host %gpu_binary -emit-llvm -o - %s | FileCheck %s -DAPI=hip --implicit-check-not=unseen

// Without a device binary there is nothing to register a CUDA variable with.
// RUN: %cuda_host -emit-llvm -o - %s | FileCheck %s --check-prefix=BARE --implicit-check-not=RegisterVar
// BARE: define {{.*}}address_of_gain

__device__ int ordinary;
inline __device__ int gain = 1;
inline __device__ int unseen_by_anyone = 2;
inline __device__ int unseen_by_host = 3;

struct Filter {
  static inline __constant__ double taps[2] = {1, 2};
};

__device__ int device_user() { return unseen_by_host + gain; }
void *address_of_gain() { return &gain; }
void *address_of_taps() { return Filter::taps; }

// The last four arguments say: extern, size, constant, global.
// CHECK-LABEL: define internal void {{@__(cuda|hip)_register_globals}}(
// CHECK-NEXT: entry:
// CHECK-DAG: call void @__[[API]]RegisterVar(ptr %0, ptr @{{.*}}ordinary{{.*}}, i32 0, i64 4, i32 0, i32 0)
// CHECK-DAG: call void @__[[API]]RegisterVar(ptr %0, ptr @{{.*}}gain{{.*}}, i32 0, i64 4, i32 0, i32 0)
// CHECK-DAG: call void @__[[API]]RegisterVar(ptr %0, ptr @{{.*}}taps{{.*}}, i32 0, i64 16, i32 1, i32 0)
// CHECK-NEXT: ret void
