// A virtual destructor that is declared, needed by a vtable, and defined only afterwards must get
// through both compilations, and a template's must not drag host code onto the device.

// RUN: %cuda_device -fsyntax-only -verify=dev %s
// RUN: %hip_device -fsyntax-only -verify=dev %s
// RUN: %cuda_host -fsyntax-only -verify=host %s
// RUN: %hip_host -fsyntax-only -verify=host %s
// RUN: %cuda_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV --implicit-check-not=Buffer
// RUN: %hip_device -emit-llvm -o - %s | FileCheck %s --check-prefix=DEV --implicit-check-not=Buffer
// RUN: %cuda_host -emit-llvm -o - %s | FileCheck %s \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}
// RUN: %hip_host -emit-llvm -o - %s | FileCheck %s \
// RUN:   --check-prefix=%if target={{.*-msvc.*}} %{MSVC%} %else %{ITANIUM%}

// dev-no-diagnostics
// host-no-diagnostics

void release();

struct Shape {
  __host__ __device__ virtual ~Shape();
};
struct Circle : Shape {
  __host__ __device__ ~Circle() override;
};
template <class T> struct Buffer {
  __host__ __device__ virtual ~Buffer();
};

// DEV-LABEL: define {{.*}} @_Z4drawv(
// DEV: call void @_ZN6CircleD1Ev(
__global__ void draw() { Circle circle; }

// ITANIUM-LABEL: define {{.*}} @_Z5stagev(
// ITANIUM: call void @_ZN6BufferIiED{{[12]}}Ev(
// MSVC-LABEL: define {{.*}} @"?stage@@YAXXZ"(
// MSVC: call void @"??1?$Buffer@H@@UEAA@XZ"(
void stage() { Buffer<int> buffer; }

// ITANIUM-LABEL: define linkonce_odr {{.*}} @_ZN6BufferIiED2Ev(
// ITANIUM: call void @_Z7releasev()
// MSVC-LABEL: define linkonce_odr {{.*}} @"??1?$Buffer@H@@UEAA@XZ"(
// MSVC: call void @"?release@@YAXXZ"()
template <class T> __host__ __device__ Buffer<T>::~Buffer() { release(); }

// DEV-LABEL: define {{.*}} @_ZN6CircleD2Ev(
// DEV: call void @_ZN5ShapeD2Ev(
__host__ __device__ Shape::~Shape() {}
__host__ __device__ Circle::~Circle() {}
