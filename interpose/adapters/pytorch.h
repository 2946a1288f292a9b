// PyTorch tells its profiler of each tensor that its allocator hands out or takes back. This listens in.
#pragma once
#include "interpose/recorder/call.h"

namespace gpuleak::adapters {

// c10::Device.
struct TorchDevice {
  int8_t type;
  int8_t index;
};

// Hears c10::reportMemoryUsageToProfiler. `bytes` is negative on release; `used` and `reserved` are the pool's.
void hear_tensor(recorder::CallName& name, void* tensor, int64_t bytes, size_t used, size_t reserved,
                 TorchDevice device);

}  // namespace gpuleak::adapters
