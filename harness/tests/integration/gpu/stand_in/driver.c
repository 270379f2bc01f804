/* The part of libcuda with one primary context, memory and one graph. No kernel runs: one whose
   name has "fault" in it poisons the context, and one with "foreign" is for another architecture. */
#include "callbacks.h"
#include <pthread.h>

enum { BLOCKS = 256, BLOCK_SIZE = 1 << 20 };
enum state { UNUSED, IN_CONTEXT, PINNED, IN_POOL };

/* The lowest unused block is given out, so addresses are reused as soon as they can be. */
static char memory[BLOCKS][BLOCK_SIZE];
static enum state states[BLOCKS];
static size_t sizes[BLOCKS];
static void *registered;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_active;
static CUresult poison;

/* The graph allocates the last block, and may free it again. A node's handle is its type. */
static struct {
  int is_capturing, node_count, frees_on_launch;
  size_t size;
} graph;
#define GRAPH_ADDRESS ((CUdeviceptr)memory[BLOCKS - 1])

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
  registered = NULL;
}

static CUresult allocate(void *result, size_t size, enum state state) {
  if (poison || size > BLOCK_SIZE)
    return poison ? poison : CUDA_ERROR_OUT_OF_MEMORY;
  int block = 0;
  pthread_mutex_lock(&lock);
  while (states[block])
    ++block;
  states[block] = state;
  sizes[block] = size;
  pthread_mutex_unlock(&lock);
  *(void **)result = memory[block];
  return CUDA_SUCCESS;
}

static CUresult release(uintptr_t address, int is_pinned) {
  size_t offset = address - (uintptr_t)memory;
  pthread_mutex_lock(&lock);
  enum state state = offset < sizeof memory && offset % BLOCK_SIZE == 0 ? states[offset / BLOCK_SIZE] : UNUSED;
  int is_live = state && (state == PINNED) == is_pinned;
  if (is_live && !poison)
    states[offset / BLOCK_SIZE] = UNUSED;
  pthread_mutex_unlock(&lock);
  return poison ? poison : is_live ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  size_t offsets[] = {to - (uintptr_t)memory, from - (uintptr_t)memory};
  for (int side = 0; side < 2; ++side)
    if (offsets[side] < sizeof memory &&
        (!states[offsets[side] / BLOCK_SIZE] || offsets[side] % BLOCK_SIZE + size > sizes[offsets[side] / BLOCK_SIZE]))
      return CUDA_ERROR_INVALID_VALUE;
  memmove((void *)to, (void *)from, size);
  return poison;
}

static CUresult launch(const CUlaunchConfig *config, const char *name) {
  if (poison || config->blockDimX > 1024 || strstr(name, "foreign"))
    return poison ? poison : strstr(name, "foreign") ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_ERROR_INVALID_VALUE;
  if (strstr(name, "fault"))
    poison = CUDA_ERROR_ILLEGAL_ADDRESS;
  return CUDA_SUCCESS;
}

static CUresult launch_graph(void) {
  if (states[BLOCKS - 1] && !graph.frees_on_launch)
    return CUDA_ERROR_INVALID_VALUE;
  states[BLOCKS - 1] = graph.node_count == 1 ? IN_POOL : UNUSED;
  return CUDA_SUCCESS;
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
API(cuMemHostAlloc, (void **at, size_t size, unsigned flags), (at, size, flags), status = allocate(at, size, PINNED))
API(cuMemAllocPitch_v2, (CUdeviceptr *at, size_t *pitch, size_t width, size_t height, unsigned element),
    (at, pitch, width, height, element),
    *pitch = (width + 511) / 512 * 512; status = allocate(at, *pitch * height, IN_CONTEXT))
API(cuMemAllocAsync, (CUdeviceptr *at, size_t size, CUstream stream), (at, size, stream),
    if (graph.is_capturing) (*at = GRAPH_ADDRESS, graph.size = size, graph.node_count++);
    else status = allocate(at, size, IN_POOL))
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
API(cuMemHostRegister_v2, (void *at, size_t size, unsigned flags), (at, size, flags), registered = at)

API(cuMemFree_v2, (CUdeviceptr at), (at), status = release(at, 0))
API(cuMemFreeHost, (void *at), (at), status = release((uintptr_t)at, 1))
API(cuMemFreeAsync, (CUdeviceptr at, CUstream stream), (at, stream),
    if (graph.is_capturing) graph.node_count++; else status = release(at, 0))
API(cuArrayDestroy, (CUarray array), (array), status = release((uintptr_t)array, 0))
API(cuMemRelease, (CUmemGenericAllocationHandle handle), (handle), status = handle ? 0 : CUDA_ERROR_INVALID_VALUE)
API(cuMemAddressFree, (CUdeviceptr at, size_t size), (at, size), status = release(at, 0))
API(cuMemHostUnregister, (void *at), (at),
    status = at == registered ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED)

API(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t size), (to, from, size), status = copy(to, from, size))
API(cuLaunchKernelEx, (const CUlaunchConfig *config, CUfunction name, void **arguments, void **extra),
    (config, name, arguments, extra), status = launch(config, (const char *)name))
API(cuMemcpy2D_v2, (const CUDA_MEMCPY2D *rows), (rows), status = copy(rows->dstDevice, rows->srcDevice, 1))
API(cuMemcpy3D_v2, (const CUDA_MEMCPY3D *box), (box), status = copy(box->dstDevice, box->srcDevice, 1))

API(cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode), (stream, mode), graph.is_capturing = 1)
API(cuStreamEndCapture, (CUstream stream, CUgraph *made), (stream, made), graph.is_capturing = 0; *made = (CUgraph)&graph)
API(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *answer), (stream, answer), *answer = graph.is_capturing)
API(cuGraphInstantiateWithFlags, (CUgraphExec *made, CUgraph source, unsigned long long flags), (made, source, flags),
    *made = (CUgraphExec)source; graph.frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
API(cuGraphLaunch, (CUgraphExec executable, CUstream stream), (executable, stream), status = launch_graph())
API(cuGraphGetNodes, (CUgraph source, CUgraphNode *nodes, size_t *count), (source, nodes, count),
    *count = graph.node_count;
    for (size_t at = 0; nodes && at < *count; ++at) nodes[at] = (CUgraphNode)(CU_GRAPH_NODE_TYPE_MEM_ALLOC + at))
API(cuGraphNodeGetType, (CUgraphNode node, CUgraphNodeType *type), (node, type), *type = (uintptr_t)node)
API(cuGraphMemAllocNodeGetParams, (CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *answer), (node, answer),
    memset(answer, 0, sizeof *answer); answer->bytesize = graph.size; answer->dptr = GRAPH_ADDRESS)
API(cuGraphMemFreeNodeGetParams, (CUgraphNode node, CUdeviceptr *at), (node, at), *at = GRAPH_ADDRESS)

/* A green context is no more than the primary one here. */
API(cuCtxGetCurrent, (CUcontext *context), (context), *context = stand_in_context())
API(cuCtxSetCurrent, (CUcontext context), (context), )
API(cuDeviceGetDevResource, (CUdevice device, CUdevResource *part, CUdevResourceType type), (device, part, type), )
API(cuDevResourceGenerateDesc, (CUdevResourceDesc *made, CUdevResource *parts, unsigned count), (made, parts, count), )
API(cuGreenCtxCreate, (CUgreenCtx *made, CUdevResourceDesc parts, CUdevice device, unsigned flags),
    (made, parts, device, flags), )
API(cuCtxFromGreenCtx, (CUcontext *context, CUgreenCtx green), (context, green), *context = stand_in_context())
API(cuGreenCtxDestroy, (CUgreenCtx green), (green), )
