/* The part of libcuda with one primary context, and memory. No kernel runs: one whose name has
   "fault" in it poisons the context. */
#include "callbacks.h"
#include <pthread.h>

enum { BLOCKS = 256, BLOCK_SIZE = 1 << 20 };
enum state { UNUSED, IN_CONTEXT, IN_POOL };

/* The lowest unused block is given out, so addresses are reused as soon as they can be. */
static char memory[BLOCKS][BLOCK_SIZE];
static enum state states[BLOCKS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_active;
static CUresult poison;

CUcontext stand_in_context(void) { return is_active ? (CUcontext)&is_active : NULL; }

#define API(function, signature, arguments, ...)                                                     \
  CUresult function signature {                                                                      \
    function##_params parameters = {UNWRAP arguments};                                               \
    TRACED(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##function, #function, &parameters,   \
           CUresult, __VA_ARGS__)                                                                    \
  }

static void announce(CUpti_CallbackIdResource event) {
  stand_in_notify(CUPTI_CB_DOMAIN_RESOURCE, event, &(CUpti_ResourceData){.context = stand_in_context()});
}

static void destroy_context(void) {
  if (is_active)
    announce(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  for (int block = 0; block < BLOCKS; ++block)
    states[block] = states[block] == IN_POOL ? IN_POOL : UNUSED;
  is_active = poison = 0;
}

static CUresult allocate(void *result, size_t size, enum state state) {
  if (poison || size > BLOCK_SIZE)
    return poison ? poison : CUDA_ERROR_OUT_OF_MEMORY;
  int block = 0;
  pthread_mutex_lock(&lock);
  while (states[block])
    ++block;
  states[block] = state;
  pthread_mutex_unlock(&lock);
  *(void **)result = memory[block];
  return CUDA_SUCCESS;
}

static CUresult release(uintptr_t address) {
  size_t offset = address - (uintptr_t)memory;
  pthread_mutex_lock(&lock);
  int is_live = offset < sizeof memory && offset % BLOCK_SIZE == 0 && states[offset / BLOCK_SIZE];
  if (is_live && !poison)
    states[offset / BLOCK_SIZE] = UNUSED;
  pthread_mutex_unlock(&lock);
  return poison ? poison : is_live ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  size_t offsets[] = {to - (uintptr_t)memory, from - (uintptr_t)memory};
  for (int side = 0; side < 2; ++side)
    if (offsets[side] < sizeof memory && !states[offsets[side] / BLOCK_SIZE])
      return CUDA_ERROR_INVALID_VALUE;
  memcpy((void *)to, (void *)from, size);
  return poison;
}

API(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), (context, device),
    if (!is_active++) announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED); *context = stand_in_context())
API(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device), destroy_context())
API(cuDevicePrimaryCtxReset_v2, (CUdevice device), (device), destroy_context())
API(cuDevicePrimaryCtxGetState, (CUdevice device, unsigned *flags, int *active), (device, flags, active),
    *active = is_active)
API(cuCtxCreate_v4, (CUcontext *context, CUctxCreateParams *options, unsigned flags, CUdevice device),
    (context, options, flags, device),
    is_active = 1; announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED); *context = stand_in_context())
API(cuCtxDestroy_v2, (CUcontext context), (context), destroy_context())
API(cuStreamSynchronize, (CUstream stream), (stream), status = poison)

API(cuMemAlloc_v2, (CUdeviceptr *at, size_t size), (at, size), status = allocate(at, size, IN_CONTEXT))
API(cuMemAllocManaged, (CUdeviceptr *at, size_t size, unsigned flags), (at, size, flags),
    status = allocate(at, size, IN_CONTEXT))
API(cuMemHostAlloc, (void **at, size_t size, unsigned flags), (at, size, flags), status = allocate(at, size, IN_CONTEXT))
API(cuMemAllocPitch_v2, (CUdeviceptr *at, size_t *pitch, size_t width, size_t height, unsigned element),
    (at, pitch, width, height, element),
    *pitch = (width + 511) / 512 * 512; status = allocate(at, *pitch * height, IN_CONTEXT))
API(cuMemAllocAsync, (CUdeviceptr *at, size_t size, CUstream stream), (at, size, stream),
    status = allocate(at, size, IN_POOL))
API(cuArrayCreate_v2, (CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape), (array, shape),
    status = allocate(array, 1, IN_CONTEXT))
API(cuArray3DCreate_v2, (CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape), (array, shape),
    status = allocate(array, 1, IN_CONTEXT))
API(cuMemCreate,
    (CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *kind, unsigned long long flags),
    (handle, size, kind, flags), status = allocate(handle, size, IN_POOL))
API(cuMemRetainAllocationHandle, (CUmemGenericAllocationHandle *handle, void *at), (handle, at),
    *handle = (uintptr_t)at)
API(cuMemAddressReserve, (CUdeviceptr *at, size_t size, size_t alignment, CUdeviceptr wish, unsigned long long flags),
    (at, size, alignment, wish, flags), status = allocate(at, size, IN_POOL))
API(cuExternalMemoryGetMappedBuffer,
    (CUdeviceptr *at, CUexternalMemory source, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *part), (at, source, part),
    status = allocate(at, part->size, IN_CONTEXT))
API(cuMemHostRegister_v2, (void *at, size_t size, unsigned flags), (at, size, flags), )

API(cuMemFree_v2, (CUdeviceptr at), (at), status = release(at))
API(cuMemFreeHost, (void *at), (at), status = release((uintptr_t)at))
API(cuMemFreeAsync, (CUdeviceptr at, CUstream stream), (at, stream), status = release(at))
API(cuArrayDestroy, (CUarray array), (array), status = release((uintptr_t)array))
API(cuMemRelease, (CUmemGenericAllocationHandle handle), (handle), )
API(cuMemAddressFree, (CUdeviceptr at, size_t size), (at, size), status = release(at))
API(cuMemHostUnregister, (void *at), (at), )

API(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t size), (to, from, size), status = copy(to, from, size))
API(cuLaunchKernelEx, (const CUlaunchConfig *config, CUfunction name, void **arguments, void **extra),
    (config, name, arguments, extra),
    status = poison; if (strstr((const char *)name, "fault")) poison = CUDA_ERROR_ILLEGAL_ADDRESS)
