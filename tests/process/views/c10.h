// As much of PyTorch's c10 as decides the name and the arguments of the calls that gpuleak hears.
#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
namespace c10 {

struct Device {
  int8_t type;  // 0 for the CPU, 1 for CUDA
  int8_t index;
};

void reportMemoryUsageToProfiler(void* address, int64_t change, size_t allocated, size_t reserved, Device device);
void reportOutOfMemoryToProfiler(int64_t bytes, size_t allocated, size_t reserved, Device device);

enum class DeviceType : int8_t { cpu, cuda };

struct DataPtr {
  void* data;
  std::unique_ptr<void, void (*)(void*)> context;
  Device device;
};

struct Allocator {
  virtual ~Allocator() = default;
  virtual DataPtr allocate(size_t bytes) = 0;
  [[nodiscard]] virtual bool is_simple_data_ptr(const DataPtr& pointer) const;
};

}  // namespace c10

namespace at {

struct Tensor {
  int value;
};
struct HostAllocator : c10::Allocator {};
void setHostAllocator(c10::DeviceType type, HostAllocator* allocator, uint8_t priority);
HostAllocator* getHostAllocator(c10::DeviceType type);

}  // namespace at

namespace torch::autograd {

struct Edge {
  void (*function)();
};

struct Engine {
  // Runs each root on another thread, and returns its inputs.
  std::vector<at::Tensor> execute(const std::vector<Edge>& roots, const std::vector<at::Tensor>& inputs, bool keep,
                                  bool create, bool accumulate, const std::vector<Edge>& outputs);
  bool ran = false;
};

}  // namespace torch::autograd
// NOLINTEND(readability-identifier-naming)
