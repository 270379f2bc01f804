#include "callbacks.h"
#include <stdlib.h>
#include <string.h>

static CUpti_CallbackFunc callback;
static void *user_data;
static char enabled[CUPTI_CB_DOMAIN_SIZE][2048];

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function, void *data) {
  if (callback || getenv("STAND_IN_OTHER_SUBSCRIBER"))
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  callback = function;
  user_data = data;
  *subscriber = (CUpti_SubscriberHandle)&callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (subscriber != (CUpti_SubscriberHandle)&callback || domain >= CUPTI_CB_DOMAIN_SIZE)
    return CUPTI_ERROR_INVALID_PARAMETER;
  enabled[domain][id] = enable;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain) {
  CUptiResult status = CUPTI_SUCCESS;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && getenv("STAND_IN_SILENT_DRIVER"))
    return status;
  for (size_t id = 0; id < sizeof enabled[0] && !status; ++id)
    status = cuptiEnableCallback(enable, subscriber, domain, id);
  return status;
}

CUptiResult cuptiGetCallbackState(uint32_t *state, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                  CUpti_CallbackId id) {
  *state = enabled[domain][id];
  return callback ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiFinalize(void) {
  callback = NULL;
  memset(enabled, 0, sizeof enabled);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
  *device = 0;
  return context ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

void stand_in_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  if (enabled[domain][id])
    callback(user_data, domain, id, data);
}
