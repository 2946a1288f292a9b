// Stands in for cuBLAS: a handle is 3 allocations, 64 MiB in all, and 18 events. Built once for each major version.
#include "tests/sim/libs/library.h"

namespace {

using sim::Handles;
using sim::Holdings;

enum Status { kSuccess = 0, kNotInitialized = 1, kAllocationFailed = 3, kInvalidValue = 7 };

bool fill(Holdings& handle) {
  constexpr std::size_t kTotal = std::size_t{64} << 20;
  constexpr std::size_t kSmall = 1024;
  constexpr std::size_t kMedium = 131072;
  constexpr int kEvents = 18;
  bool filled = handle.add_memory(kSmall) && handle.add_memory(kMedium) && handle.add_memory(kTotal - kSmall - kMedium);
  for (int i = 0; filled && i < kEvents; ++i) filled = handle.add_event();
  return filled;
}

}  // namespace

SIM_LIBRARY_CALL int cublasCreate_v2(Holdings** out) {
  if (!out) return kInvalidValue;
  Holdings* handle = Handles::instance().create();
  if (!fill(*handle)) {
    Handles::instance().destroy(handle);
    return kAllocationFailed;
  }
  *out = handle;
  return kSuccess;
}

SIM_LIBRARY_CALL int cublasDestroy_v2(Holdings* handle) {
  if (!Handles::instance().contains(handle)) return kNotInitialized;
  Handles::instance().destroy(handle);
  return kSuccess;
}

SIM_LIBRARY_CALL int cublasGetVersion_v2(Holdings* handle, int* out) {
  if (!Handles::instance().contains(handle)) return kNotInitialized;
  if (!out) return kInvalidValue;
  *out = SIM_LIBRARY_MAJOR * 10000;
  return kSuccess;
}
