// PyTorch tells its profiler of each tensor that its allocator hands out or takes back. This listens in.
#pragma once
#include "interpose/api/row.h"

namespace gpuleak::api {

// c10::Device.
struct TorchDevice {
  int8_t type;
  int8_t index;
};
// c10::reportMemoryUsageToProfiler: the tensor, its size (negative on release), and the pool's used and reserved bytes.
using TensorCall = void (*)(void*, int64_t, size_t, size_t, TorchDevice);

void note_tensor(Row& row, void* tensor, int64_t bytes, record::PoolUsage pool, TorchDevice device);
// As of the latest tensor; zeros without PyTorch.
record::PoolUsage tensor_pool(int16_t device);

struct ReportsTensor {
  static constexpr Scope kScope = Scope::process;
  static constexpr int kStatusIfUndefined = 0;

  template <class Rule>
  static void run(Row& row, const void* /*origin*/, TensorCall real, void* tensor, int64_t bytes, size_t used,
                  size_t reserved, TorchDevice device) {
    note_tensor(row, tensor, bytes, {reserved, used}, device);
    real(tensor, bytes, used, reserved, device);
  }
};

}  // namespace gpuleak::api
