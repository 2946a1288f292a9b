// What one thread remembers so that its launches and copies take no lock. It serves a later thread as it is.
#pragma once
#include "interpose/model/kernel.h"

namespace gpuleak::model {

struct Worker {
  uint32_t number = 0;        // tells its default stream from other threads'
  uint32_t code_unloads = 0;  // when `kernels` was begun: a handle may be another kernel's after an unload
  std::unordered_map<uint64_t, Kernel> kernels;
  RecentTable<Queue, 3> queues;
  RecentTable<Kernel, 6> recent_kernels;
  BlockCache blocks;
};

}  // namespace gpuleak::model
