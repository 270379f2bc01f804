// Device code may not read, write or take the address of a host variable.
// Only the device compilation can tell.

// RUN: %cuda_device -fsyntax-only -verify=dev %s
// RUN: %hip_device -fsyntax-only -verify=dev %s
// RUN: %cuda_host -fsyntax-only -verify=host %s
// RUN: %hip_host -fsyntax-only -verify=host %s

// host-no-diagnostics

struct Pair {
  int first, second;
};

int counter;  // dev-note 2 {{host variable declared here}}
int table[4]; // dev-note {{host variable declared here}}
Pair pair;    // dev-note {{host variable declared here}}

struct Registry {
  static int total; // dev-note {{host variable declared here}}
};

int read_setting();
// dev-note@+1 {{const variable cannot be emitted on device side due to dynamic initialization}}
const int setting = read_setting();

__device__ int read() {
  return counter; // dev-error {{reference to __host__ variable 'counter' in __device__ function}}
}

__device__ void write() {
  table[1] = 1; // dev-error {{reference to __host__ variable 'table' in __device__ function}}
}

__device__ int *address() {
  return &pair.second; // dev-error {{reference to __host__ variable 'pair' in __device__ function}}
}

__global__ void kernel(int *out) {
  *out = Registry::total; // dev-error {{reference to __host__ variable 'total' in __global__ function}}
}

__device__ int const_but_not_constant() {
  return setting; // dev-error {{reference to __host__ variable 'setting' in __device__ function}}
}

__host__ __device__ int on_both_sides() {
  return counter; // dev-error {{reference to __host__ variable 'counter' in __host__ __device__ function}}
}

// An inline function is at fault only once device code needs it.
inline __host__ __device__ int called_by_host() { return counter; }
int host_caller() { return called_by_host(); }

inline __host__ __device__ int called_by_device() {
  return counter; // dev-error {{reference to __host__ variable 'counter' in __host__ __device__ function}}
}
__device__ int device_caller() {
  return called_by_device(); // dev-note {{called by 'device_caller'}}
}
