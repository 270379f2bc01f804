// A kernel's stub is mangled for the host's ABI. The kernel itself has an Itanium name on every
// host, and that is the name under which the stub is registered.

// RUN: %cuda_host %gpu_binary -emit-llvm -o - %s | FileCheck %s --check-prefix=HOST -DAPI=cuda \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}
// RUN: %hip_host %gpu_binary -emit-llvm -o - %s | FileCheck %s --check-prefix=HOST -DAPI=hip \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}
// RUN: %cuda_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV --implicit-check-not=__device_stub__
// RUN: %hip_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV --implicit-check-not=__device_stub__

// HOST: = private unnamed_addr constant {{.*}} c"_Z5scalePf\00"
// HOST: = private unnamed_addr constant {{.*}} c"_ZN4grid4fillIiEEvPT_\00"
// HOST: = private unnamed_addr constant {{.*}} c"plain\00"

// ITANIUM-LABEL: define {{.*}} @_Z20__device_stub__scalePf(
// MSVC-LABEL: define {{.*}} @"?__device_stub__scale@@YAXPEAM@Z"(
// HOST: call {{.*}} @[[API]]LaunchKernel(
// DEV-LABEL: define {{.*}}_kernel void @_Z5scalePf(
__global__ void scale(float *) {}

// ITANIUM-LABEL: define weak_odr {{.*}} @_ZN4grid19__device_stub__fillIiEEvPT_(
// MSVC-LABEL: define weak_odr {{.*}} @"??$__device_stub__fill@H@grid@@YAXPEAH@Z"(
// HOST: call {{.*}} @[[API]]LaunchKernel(
// DEV-LABEL: define {{.*}}_kernel void @_ZN4grid4fillIiEEvPT_(
namespace grid {
template <class T> __global__ void fill(T *) {}
template __global__ void fill<int>(int *);
} // namespace grid

// HOST-LABEL: define {{.*}} @__device_stub__plain(
// HOST: call {{.*}} @[[API]]LaunchKernel(
// DEV-LABEL: define {{.*}}_kernel void @plain(
extern "C" __global__ void plain() {}

// HOST-LABEL: define internal void {{@__(cuda|hip)_register_globals}}(
// HOST-COUNT-3: call i32 @__[[API]]RegisterFunction(
// HOST-NEXT: ret void
