// A function-scope static lives on the side of its function, unless it says otherwise.

// RUN: %cuda_device -fsyntax-only -verify=dev %s
// RUN: %hip_device -fsyntax-only -verify=dev %s
// RUN: %cuda_host -fsyntax-only -verify=host %s
// RUN: %hip_host -fsyntax-only -verify=host %s

void host_function() {
  static int calls; // dev-note {{host variable declared here}}
  static const int step = 2;
  static __device__ int on_device;

  auto forbidden = [] __device__() {
    return calls; // dev-error {{reference to __host__ variable 'calls' in __device__ function}}
  };
  auto allowed = [] __device__() { return step + sizeof(calls) + on_device; };
}

__device__ int device_function() {
  static int calls;
  static __shared__ int scratch;
  return ++calls + scratch;
}

__device__ int badly_initialized(int seed) {
  // dev-error@+2 {{dynamic initialization is not supported for __device__}}
  // host-error@+1 {{dynamic initialization is not supported for __device__}}
  static __device__ int first = seed;
  // dev-error@+2 {{initialization is not supported for __shared__ variables}}
  // host-error@+1 {{initialization is not supported for __shared__ variables}}
  static __shared__ int scratch = 1;
  return first + scratch;
}
