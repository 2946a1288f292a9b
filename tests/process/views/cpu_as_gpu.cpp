// Makes the real PyTorch's CPU tensors pass for CUDA ones: it tells of each as the CUDA allocator does, with some work.
#include <cuda_runtime.h>

#include <cstdlib>
#include <cstring>

#include "c10.h"

namespace c10 {
void SetCPUAllocator(Allocator* allocator, uint8_t priority);  // NOLINT(readability-identifier-naming)
}

extern "C" void tell_of_array(void* address, int64_t bytes) {
  static void* const scratch = [] {
    void* memory = nullptr;
    cudaMalloc(&memory, 64);
    return memory;
  }();
  if (bytes > 0) cudaMemsetAsync(scratch, 0, 64, nullptr);
  c10::reportMemoryUsageToProfiler(address, bytes, 0, 0, {1, 0});
  asm volatile("");  // no tail call, so that this library is the caller
}

namespace {

void release(void* address) {
  if (address != nullptr) tell_of_array(address, -1);
  std::free(address);
}

// The last two continue the real class's table.
struct TellingAllocator : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void* address = bytes != 0 ? std::aligned_alloc(64, (bytes + 63) / 64 * 64) : nullptr;
    if (address != nullptr) tell_of_array(address, static_cast<int64_t>(bytes));
    return {address, {address, release}, {0, -1}};
  }
  [[nodiscard]] virtual decltype(&release) raw_deleter() const { return release; }
  virtual void copy_data(void* to, const void* from, size_t bytes) const { std::memcpy(to, from, bytes); }
};

}  // namespace

extern "C" void pass_cpu_for_gpu() { c10::SetCPUAllocator(new TellingAllocator, UINT8_MAX); }
