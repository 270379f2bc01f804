/* The part of libcuda that starts and lists devices. STAND_IN_DEVICES gives their capabilities, such
   as "80,90". It alone also builds without the toolkit. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAS_TOOLKIT
#include <cuda.h>
#else
typedef unsigned CUresult, CUdevice_attribute;
typedef int CUdevice;
typedef struct { char bytes[16]; } CUuuid;
enum { CUDA_SUCCESS, CUDA_ERROR_NO_DEVICE = 100, CUDA_VERSION = 13000 };
enum { CU_DEVICE_ATTRIBUTE_COMPUTE_MODE = 20 };
enum { CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR };
#endif

static int capabilities[8], visible[8] = {0, 1, 2, 3, 4, 5, 6, 7}, count;

static int setting(const char *name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }

static int read_list(const char *list, int *numbers) {
  int length = 0;
  for (char *end; list && *list && length < 8; list = *end ? end + 1 : end)
    numbers[length++] = strtol(list, &end, 10);
  return length;
}

CUresult cuInit(unsigned flags) {
  if (getenv("STAND_IN_CRASH"))
    _Exit(9);
  if (getenv("STAND_IN_INIT_STATUS"))
    return atoi(getenv("STAND_IN_INIT_STATUS"));
  if (getenv("STAND_IN_MARK"))
    fclose(fopen(getenv("STAND_IN_MARK"), "w"));
  int installed[8];
  int installed_count = read_list(getenv("STAND_IN_DEVICES") ? getenv("STAND_IN_DEVICES") : "90", installed);
  int listed = getenv("CUDA_VISIBLE_DEVICES") ? read_list(getenv("CUDA_VISIBLE_DEVICES"), visible) : 8;
  for (count = 0; count < listed && visible[count] < installed_count; ++count)
    capabilities[count] = installed[visible[count]];

  const char *path = getenv("CUDA_INJECTION64_PATH");
  void *injected = path ? dlopen(path, RTLD_NOW) : NULL;
  if (injected) {
    ((int (*)(void))dlsym(injected, "InitializeInjection"))();
    /* Nothing promises that the driver keeps it loaded. */
    dlclose(injected);
  } else if (path) {
    fprintf(stderr, "%s\n", dlerror());
  }
  return count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) { return *version = setting("STAND_IN_VERSION", CUDA_VERSION), CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *result) { return *result = count, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) { return *bytes = 1ull << 33, CUDA_SUCCESS; }
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { return *uuid = (CUuuid){{1, visible[device]}}, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int room, CUdevice device) { return strncpy(name, "Stand-in", room), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? capabilities[device] / 10
           : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? capabilities[device] % 10
           : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE             ? setting("STAND_IN_COMPUTE_MODE", 0)
                                                                       : -1;
  return CUDA_SUCCESS;
}
