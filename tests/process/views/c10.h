// As much of PyTorch's c10 as decides the name and the arguments of its allocation hook.
#pragma once
#include <cstddef>
#include <cstdint>

namespace c10 {

struct Device {
  int8_t type;  // 0 for the CPU, 1 for CUDA
  int8_t index;
};

// NOLINTNEXTLINE(readability-identifier-naming)
void reportMemoryUsageToProfiler(void* address, int64_t change, size_t allocated, size_t reserved, Device device);

}  // namespace c10
