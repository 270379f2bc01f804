/* libcudart: as much as suites/cuda and the code that nvcc generates call. */
#include "callbacks.h"
#include <stdlib.h>

static void let_go(void) {
  if (getenv("STAND_IN_RESETS_AT_EXIT"))
    cuDevicePrimaryCtxReset(0);
  cuDevicePrimaryCtxRelease(0);
}

static void start(void) {
  static int has_started;
  if (!has_started++) {
    cuInit(0);
    atexit(let_go);
  }
}

static void make_context(void) {
  CUcontext context = stand_in_context();
  if (!context)
    cuDevicePrimaryCtxRetain(&context, 0);
}

#define CALL(function, version, parameters, ...)                                                     \
  start();                                                                                           \
  TRACED(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##function##_##version, #function,    \
         parameters, cudaError_t, __VA_ARGS__)

/* A function that needs a context, and passes the call on to the driver. */
#define API(function, version, signature, arguments, ...)                                            \
  cudaError_t function signature {                                                                   \
    function##_##version##_params parameters = {UNWRAP arguments};                                   \
    CALL(function, version, &parameters, make_context(); status = (cudaError_t)(__VA_ARGS__))        \
  }

API(cudaSetDevice, v3020, (int device), (device), CUDA_SUCCESS)
API(cudaMalloc, v3020, (void **at, size_t size), (at, size), cuMemAlloc((CUdeviceptr *)at, size))
API(cudaMallocManaged, v6000, (void **at, size_t size, unsigned flags), (at, size, flags),
    cuMemAllocManaged((CUdeviceptr *)at, size, flags))
API(cudaMallocHost, v3020, (void **at, size_t size), (at, size), cuMemHostAlloc(at, size, 0))
API(cudaMallocPitch, v3020, (void **at, size_t *pitch, size_t width, size_t height), (at, pitch, width, height),
    cuMemAllocPitch((CUdeviceptr *)at, pitch, width, height, 4))
API(cudaMallocAsync, v11020, (void **at, size_t size, cudaStream_t stream), (at, size, stream),
    cuMemAllocAsync((CUdeviceptr *)at, size, stream))
API(cudaFree, v3020, (void *at), (at), at ? cuMemFree((CUdeviceptr)at) : CUDA_SUCCESS)
API(cudaFreeHost, v3020, (void *at), (at), cuMemFreeHost(at))
API(cudaFreeAsync, v11020, (void *at, cudaStream_t stream), (at, stream), cuMemFreeAsync((CUdeviceptr)at, stream))
/* One free that the runtime refuses by itself. */
API(cudaFreeArray, v3020, (cudaArray_t array), (array), CUDA_ERROR_INVALID_HANDLE)
API(cudaMemcpy, v3020, (void *to, const void *from, size_t size, enum cudaMemcpyKind kind), (to, from, size, kind),
    cuMemcpy((CUdeviceptr)to, (CUdeviceptr)from, size))

cudaError_t cudaGetDevice(int *device) { CALL(cudaGetDevice, v3020, &device, *device = 0) }
cudaError_t cudaDeviceReset(void) { CALL(cudaDeviceReset, v3020, NULL, cuDevicePrimaryCtxReset(0)) }
cudaError_t cudaDeviceSynchronize(void) {
  CALL(cudaDeviceSynchronize, v3020, NULL, make_context(); status = (cudaError_t)cuStreamSynchronize(NULL))
}

/* A kernel's handle is its name. No program here has more than one. */
static const char *kernel_name;

void __cudaRegisterFunction(void **module, const char *host_function, char *name) { kernel_name = name; }
cudaError_t __cudaGetKernel(const char **kernel, const void *host_function) { return *kernel = kernel_name, cudaSuccess; }

cudaError_t __cudaLaunchKernel(CUfunction kernel) {
  CALL(__cudaLaunchKernel, v13000, NULL, make_context(); status = (cudaError_t)cuLaunchKernelEx(NULL, kernel, NULL, NULL))
}

void **__cudaRegisterFatBinary(void) { return (void **)&kernel_name; }
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
char __cudaInitModule(void) { CALL(__cudaInitModule, v13000, NULL, status = 1) }
unsigned __cudaPushCallConfiguration(void) { return 0; }
cudaError_t __cudaPopCallConfiguration(void) { return cudaSuccess; }
