// What one thread remembers so that its launches and copies take no lock. It serves a later thread as it is.
#pragma once
#include "interpose/model/kernel.h"

namespace gpuleak::model {

struct Worker {
  struct RecentKernel {
    uint64_t handle = 0;
    Kernel* kernel = nullptr;
  };

  uint32_t number = 0;        // tells its default stream from other threads'
  uint64_t code_unloads = 0;  // when `kernels` was begun: a handle may be another kernel's after an unload
  std::array<Queue*, 16> queues{};
  std::array<RecentKernel, 256> recent_kernels{};
  std::unordered_map<uint64_t, Kernel> kernels;
  BlockCache blocks;
};

}  // namespace gpuleak::model
