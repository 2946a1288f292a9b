#include "interpose/adapters/pytorch.h"

#include "interpose/adapters/pool_usage.h"

namespace gpuleak::adapters {

void hear_tensor(recorder::CallName& name, void* tensor, int64_t bytes, size_t used, size_t reserved,
                 TorchDevice device) {
  constexpr int8_t kCudaDevice = 1;
  if (device.type != kCudaDevice || device.index < 0 || tensor == nullptr) return;
  pool_usage.set(device.index, {reserved, used});
  recorder::Recorder* recorder = recorder::Recorder::current();
  if (recorder == nullptr || recorder->ledger.header().tensors_tracked == 0 || recorder::this_thread.busy) return;
  recorder::Call call(name);
  call.record([&] {
    const auto address = reinterpret_cast<uint64_t>(tensor);
    if (bytes < 0) return call.tracker().release_if_live(call.caller_without_stack(), {Resource::tensor, address});
    call.tracker().acquire(call.caller(), {.resource = Resource::tensor,
                                           .address = address,
                                           .bytes = static_cast<uint64_t>(bytes),
                                           .device = device.index,
                                           .kept = recorder::this_thread.keep_depth > 0});
  });
}

}  // namespace gpuleak::adapters
