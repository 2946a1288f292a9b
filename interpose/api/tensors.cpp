#include "interpose/api/tensors.h"

namespace gpuleak::api {
namespace {

constexpr int8_t kCudaDevice = 1;
constinit std::array<record::PoolUsage, 128> pools{};

}  // namespace

void note_tensor(Row& row, void* tensor, int64_t bytes, record::PoolUsage pool, TorchDevice device) {
  if (device.type != kCudaDevice || device.index < 0 || tensor == nullptr) return;
  ledger::publish(pools[static_cast<uint8_t>(device.index)].reserved, pool.reserved);
  ledger::publish(pools[static_cast<uint8_t>(device.index)].used, pool.used);
  recorder::Recorder* recorder = recorder::Recorder::current();
  if (recorder == nullptr || recorder->ledger.header().tensors_tracked == 0 || recorder::this_thread.busy) return;
  recorder::Call call(row.name);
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

record::PoolUsage tensor_pool(int16_t device) {
  if (device < 0 || static_cast<size_t>(device) >= pools.size()) return {};
  const record::PoolUsage& pool = pools[static_cast<size_t>(device)];
  return {ledger::observe(pool.reserved), ledger::observe(pool.used)};
}

}  // namespace gpuleak::api
