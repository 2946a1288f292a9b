// Stands in for libc10.so. It adds up what it is told, which must be the same under the preload.
#include "c10.h"

namespace {
int64_t profiled = 0;
}

void c10::reportMemoryUsageToProfiler(void* /*address*/, int64_t change, size_t allocated, size_t reserved,
                                      Device device) {
  profiled += change + static_cast<int64_t>(allocated + reserved) + device.type + device.index;
}

extern "C" int64_t profiler_sum() { return profiled; }
