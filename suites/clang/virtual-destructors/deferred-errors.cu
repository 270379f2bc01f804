// Under Microsoft's ABI a virtual destructor is looked at when its class's vtable is needed, which
// may be before it has a body. A call to the wrong side is still an error only where it is emitted.

// RUN: %cuda_device -fsyntax-only -verify=dev %s
// RUN: %hip_device -fsyntax-only -verify=dev %s
// RUN: %cuda_host -fsyntax-only -verify=host %s
// RUN: %hip_host -fsyntax-only -verify=host %s

int host_only();              // dev-note 2 {{'host_only' declared here}}
__device__ int device_only(); // host-note 2 {{'device_only' declared here}}

struct UsedOnDevice {
  __host__ __device__ virtual ~UsedOnDevice();
};
struct UsedOnHost {
  __host__ __device__ virtual ~UsedOnHost();
};
struct NeverUsed {
  __host__ __device__ virtual ~NeverUsed();
};
struct OutOfLine {
  __host__ __device__ virtual ~OutOfLine();
};

__device__ void device_user() {
  UsedOnDevice object;
}

void host_user() {
  UsedOnHost object;
}

// dev-note@+1 {{called by 'device_user'}}
inline __host__ __device__ UsedOnDevice::~UsedOnDevice() {
  host_only(); // dev-error {{reference to __host__ function 'host_only' in __host__ __device__ function}}
  device_only();
}

// host-note@+1 {{called by 'host_user'}}
inline __host__ __device__ UsedOnHost::~UsedOnHost() {
  host_only();
  device_only(); // host-error {{reference to __device__ function 'device_only' in __host__ __device__ function}}
}

inline __host__ __device__ NeverUsed::~NeverUsed() {
  host_only();
  device_only();
}

// Not inline, so both sides emit it.
__host__ __device__ OutOfLine::~OutOfLine() {
  host_only();   // dev-error {{reference to __host__ function 'host_only' in __host__ __device__ function}}
  device_only(); // host-error {{reference to __device__ function 'device_only' in __host__ __device__ function}}
}
