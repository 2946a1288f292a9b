// Stands in for libc10.so. It adds up what it is told, which must be the same under the preload.
#include "c10.h"

#include <thread>

namespace {
int64_t profiled = 0;
at::HostAllocator* host_allocator = nullptr;
}  // namespace

void c10::reportMemoryUsageToProfiler(void* /*address*/, int64_t change, size_t allocated, size_t reserved,
                                      Device device) {
  profiled += change + static_cast<int64_t>(allocated + reserved) + device.type + device.index;
}

void c10::reportOutOfMemoryToProfiler(int64_t bytes, size_t /*allocated*/, size_t /*reserved*/, Device /*device*/) {
  profiled += bytes;
}

bool c10::Allocator::is_simple_data_ptr(const DataPtr& pointer) const { return pointer.data == pointer.context.get(); }

void at::setHostAllocator(c10::DeviceType /*type*/, HostAllocator* allocator, uint8_t /*priority*/) {
  host_allocator = allocator;
}
at::HostAllocator* at::getHostAllocator(c10::DeviceType /*type*/) { return host_allocator; }

std::vector<at::Tensor> torch::autograd::Engine::execute(const std::vector<Edge>& roots,
                                                         const std::vector<at::Tensor>& inputs, bool keep, bool create,
                                                         bool accumulate, const std::vector<Edge>& outputs) {
  for (const Edge& root : roots) std::thread(root.function).join();
  ran = keep && !create && accumulate && outputs.size() == 2;
  return inputs;
}

extern "C" int64_t profiler_sum() { return profiled; }
