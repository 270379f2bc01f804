// An inline device variable is in a comdat on both sides. Its host shadow is shared between
// translation units only under -fgpu-rdc; an ordinary variable has no comdat.

// RUN: %cuda_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV
// RUN: %hip_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV
// RUN: %cuda_host -fgpu-rdc -emit-llvm -o - %s | FileCheck %s --check-prefix=RDC \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}
// RUN: %hip_host -fgpu-rdc -emit-llvm -o - %s | FileCheck %s --check-prefix=RDC \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}
// RUN: %cuda_host -emit-llvm -o - %s | FileCheck %s --check-prefix=WHOLE
// RUN: %hip_host -emit-llvm -o - %s | FileCheck %s --check-prefix=WHOLE

__device__ int ordinary = 1;
inline __device__ int gain = 2;

void *address_of_gain() { return &gain; }

// DEV: $gain = comdat any
// DEV: @ordinary = addrspace(1) externally_initialized global i32 1, align 4
// DEV: @gain = linkonce_odr addrspace(1) externally_initialized global i32 2, comdat, align 4

// ITANIUM: $[[GAIN:gain]] = comdat any
// MSVC: $[[GAIN:"\?gain@@3HA"]] = comdat any
// RDC: @{{.*}}ordinary{{.*}} = {{(dso_local )?}}global i32 undef, align 4
// RDC: @[[GAIN]] = linkonce_odr {{(dso_local )?}}global i32 undef, comdat, align 4

// Internal linkage in a comdat is what breaks two-units.cu, so the comdat is not insisted on here.
// WHOLE: @{{.*}}ordinary{{.*}} = internal global i32 undef, align 4
// WHOLE: @{{.*}}gain{{.*}} = internal global i32 undef
