// Each side's IR holds the statics of its own functions, and no others.

// RUN: %cuda_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV --implicit-check-not=visits
// RUN: %hip_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV --implicit-check-not=visits
// RUN: %cuda_host -emit-llvm -o - %s | FileCheck %s --check-prefix=HOST --implicit-check-not=launches \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}
// RUN: %hip_host -emit-llvm -o - %s | FileCheck %s --check-prefix=HOST --implicit-check-not=launches \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}

// DEV: @_ZZ9on_devicevE8launches = internal addrspace(1) global i32 5
// DEV-LABEL: define {{.*}} @_Z9on_devicev(
// DEV: load i32, ptr addrspacecast (ptr addrspace(1) @_ZZ9on_devicevE8launches to ptr)
// DEV: store i32 {{.*}}, ptr addrspacecast (ptr addrspace(1) @_ZZ9on_devicevE8launches to ptr)
__device__ int on_device() {
  static int launches = 5;
  return ++launches;
}

// ITANIUM: @[[STATIC:_ZZ7on_hostvE6visits]] = internal global i32 7
// MSVC: @[[STATIC:"\?visits@\?1\?\?on_host@@YAHXZ@4HA"]] = internal global i32 7
// HOST-LABEL: define {{.*}}on_host
// HOST: load i32, ptr @[[STATIC]]
// HOST: store i32 {{.*}}, ptr @[[STATIC]]
int on_host() {
  static int visits = 7;
  return ++visits;
}
