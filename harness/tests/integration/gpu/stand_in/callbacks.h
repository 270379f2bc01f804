/* Stand-ins for libcuda, libcupti and libcudart. They follow NVIDIA's headers and documentation, and
   so test rlit's plumbing; they show nothing about how the real libraries behave. */
#pragma once

#include <cupti.h>

void stand_in_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
CUcontext stand_in_context(void);

/* The body of an API function: runs the statement, which may set `status`, between two callbacks. */
#define TRACED(domain, id, name, parameters, result_type, ...)                                       \
  result_type status = 0;                                                                            \
  CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,                                        \
                             .functionName = name,                                                   \
                             .functionParams = parameters,                                           \
                             .context = stand_in_context()};                                         \
  stand_in_notify(domain, id, &data);                                                                \
  __VA_ARGS__;                                                                                       \
  data.callbackSite = CUPTI_API_EXIT;                                                                \
  data.functionReturnValue = &status;                                                                \
  data.context = stand_in_context();                                                                 \
  stand_in_notify(domain, id, &data);                                                                \
  return status;

#define UNWRAP(...) __VA_ARGS__
