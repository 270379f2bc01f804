/* libcudart: as much as suites/cuda and the code that nvcc generates call. */
#include "callbacks.h"
#include <stdlib.h>

static void let_go(void) {
  if (getenv("STAND_IN_RESETS_AT_EXIT"))
    cuDevicePrimaryCtxReset(0);
  cuDevicePrimaryCtxRelease(0);
}

static CUresult start_status;

static void start(void) {
  static int has_started;
  if (!has_started++) {
    start_status = cuInit(0);
    atexit(let_go);
  }
}

static void make_context(void) {
  CUcontext context = stand_in_context();
  if (!context && !start_status)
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
    CALL(function, version, &parameters, make_context();                                             \
         status = (cudaError_t)(start_status ? start_status : __VA_ARGS__))                          \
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

API(cudaMemset, v3020, (void *at, int value, size_t size), (at, value, size), cuMemcpy((CUdeviceptr)at, (CUdeviceptr)at, size))
API(cudaMemcpy2D, v3020,
    (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind),
    (to, to_pitch, from, from_pitch, width, height, kind), cuMemcpy((CUdeviceptr)to, (CUdeviceptr)from, width))
API(cudaMemcpy3D, v3020, (const struct cudaMemcpy3DParms *box), (box),
    cuMemcpy((CUdeviceptr)box->dstPtr.ptr, (CUdeviceptr)box->srcPtr.ptr, box->extent.width))
API(cudaMemcpy3DPeer, v4000, (const struct cudaMemcpy3DPeerParms *box), (box),
    cuMemcpy((CUdeviceptr)box->dstPtr.ptr, (CUdeviceptr)box->srcPtr.ptr, 1))
API(cudaMemcpyPeer, v4000, (void *to, int to_device, const void *from, int from_device, size_t size),
    (to, to_device, from, from_device, size), cuMemcpy((CUdeviceptr)to, (CUdeviceptr)from, size))
API(cudaMemcpyToSymbol, v3020, (const void *to, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind),
    (to, from, size, offset, kind), cuMemcpy((CUdeviceptr)to, (CUdeviceptr)from, size))
API(cudaHostRegister, v4000, (void *at, size_t size, unsigned flags), (at, size, flags), cuMemHostRegister(at, size, flags))
API(cudaHostUnregister, v4000, (void *at), (at), cuMemHostUnregister(at))

API(cudaStreamCreate, v3020, (cudaStream_t *stream), (stream), (*stream = NULL, CUDA_SUCCESS))
API(cudaStreamQuery, v3020, (cudaStream_t stream), (stream), CUDA_ERROR_NOT_READY)
API(cudaStreamBeginCapture, v10000, (cudaStream_t stream, enum cudaStreamCaptureMode mode), (stream, mode),
    cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode))
API(cudaStreamEndCapture, v10000, (cudaStream_t stream, cudaGraph_t *graph), (stream, graph), cuStreamEndCapture(stream, graph))
API(cudaGraphInstantiate, v12000, (cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags), (made, graph, flags),
    cuGraphInstantiate(made, graph, flags))
API(cudaGraphLaunch, v10000, (cudaGraphExec_t graph, cudaStream_t stream), (graph, stream), cuGraphLaunch(graph, stream))

cudaError_t cudaGetDevice(int *device) { CALL(cudaGetDevice, v3020, &device, *device = 0) }
cudaError_t cudaDeviceReset(void) { CALL(cudaDeviceReset, v3020, NULL, cuDevicePrimaryCtxReset(0)) }
cudaError_t cudaDeviceSynchronize(void) {
  CALL(cudaDeviceSynchronize, v3020, NULL, make_context(); status = (cudaError_t)cuStreamSynchronize(NULL))
}

/* A kernel's handle is its name. No program here has more than one. */
static const char *kernel_name;
static CUlaunchConfig config;

void __cudaRegisterFunction(void **module, const char *host_function, char *name) { kernel_name = name; }
cudaError_t __cudaGetKernel(const char **kernel, const void *host_function) { return *kernel = kernel_name, cudaSuccess; }

cudaError_t __cudaLaunchKernel(CUfunction kernel) {
  CALL(__cudaLaunchKernel, v13000, NULL, make_context(); status = (cudaError_t)cuLaunchKernelEx(&config, kernel, NULL, NULL))
}

void **__cudaRegisterFatBinary(void) { return (void **)&kernel_name; }
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
char __cudaInitModule(void) { CALL(__cudaInitModule, v13000, NULL, status = 1) }
void __cudaRegisterVar(void) {}
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block) { return config.blockDimX = block.x, 0; }
cudaError_t __cudaPopCallConfiguration(void) { return cudaSuccess; }
