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

// Hears c10::reportOutOfMemoryToProfiler, which comes before the exception.
void hear_no_tensor(recorder::CallName& name, int64_t bytes, size_t used, size_t reserved, TorchDevice device);

// Hears at::setHostAllocator. The pool of pinned tensors tells the profiler nothing, so this gets between it and its
// callers.
void hear_host_allocator(recorder::CallName& name, int8_t device_type, void* allocator, uint8_t priority);

// Lasts for torch::autograd::Engine::execute. The backward pass runs on a thread with no Python frames, and its tensors
// take those of the caller of backward().
class BackwardPass {
 public:
  explicit BackwardPass(recorder::CallName& name);
  ~BackwardPass();
  BackwardPass(const BackwardPass&) = delete;
  BackwardPass& operator=(const BackwardPass&) = delete;

 private:
  recorder::AutogradGate* gate_ = nullptr;
  uint64_t own_ = 0;
  uint64_t outer_ = 0;
};

// For a call that may be part of such a pass, before its stack is taken.
void lend_backward_frames(recorder::Call& call);

}  // namespace gpuleak::adapters
