// Start-up, shutdown and fork, and the text of the statuses that they cause.
#include <pthread.h>

#include <cstdlib>

#include "tests/sim/driver/device.h"
#include "tests/sim/driver/export.h"
#include "tests/sim/statuses.h"

namespace sim {
namespace {

void start() {
  discover_devices();
  if (device_count() == 0) return;
  // Objects constructed before this point are destroyed after the handler has run, and find the driver gone.
  std::atexit([] {
    if (driver_status == CUDA_SUCCESS) driver_status = CUDA_ERROR_DEINITIALIZED;
  });
  pthread_atfork(nullptr, nullptr, [] { driver_status = CUDA_ERROR_NOT_INITIALIZED; });
  driver_status = CUDA_SUCCESS;
}

CUresult init(unsigned flags) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  pthread_once(&once, start);
  return device_count() == 0 ? CUDA_ERROR_NO_DEVICE : driver_status.load();
}

template <const char* Status::*Text>
CUresult get_status_text(CUresult code, const char** out) {
  const Status* status = find_status(code);
  const bool known = status && status->driver_name;
  SIM_TRY(store(out, known ? status->*Text : nullptr));
  return known ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

SIM_EXPORT(cuInit, 2000, always, init);
SIM_EXPORT(cuSimCheckState, 0, action, accept_hint);
SIM_EXPORT(cuGetErrorName, 6000, always, get_status_text<&Status::driver_name>);
SIM_EXPORT(cuGetErrorString, 6000, always, get_status_text<&Status::description>);

}  // namespace sim
