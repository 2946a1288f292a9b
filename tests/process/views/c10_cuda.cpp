// Stands in for libc10_cuda.so: a caching allocator that cuts tensors of one size from segments and keeps them all.
#include <cuda_runtime.h>

#include <vector>

#include "c10.h"

namespace {

constexpr int64_t kTensorBytes = 4 << 20;
constexpr int64_t kSegmentBytes = 4 * kTensorBytes;

std::vector<char*> spare;
size_t allocated = 0;
size_t reserved = 0;
size_t limit = SIZE_MAX;
cudaGraphExec_t graph = nullptr;

cudaStream_t side_stream() {
  static cudaStream_t stream = nullptr;
  if (stream == nullptr) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

// Each tensor has a block of its own, and the block's record is its context.
struct PinnedPool : at::HostAllocator {
  PinnedPool() { at::setHostAllocator(c10::DeviceType::cuda, this, 0); }

  c10::DataPtr allocate(size_t bytes) override {
    if (blocks.empty()) cudaMallocHost(blocks.emplace_back(new void*), bytes);
    void** block = blocks.back();
    blocks.pop_back();
    return {*block, {block, take_back}, {0, -1}};
  }
  static void take_back(void* block) {
    blocks.push_back(static_cast<void**>(block));
    ++deleted;
  }

  static inline std::vector<void**> blocks;
  static inline int deleted = 0;
};
PinnedPool pinned_pool;

}  // namespace

// Null when the GPU is full.
extern "C" void* tensor_new() {
  if (spare.empty()) {
    char* segment = nullptr;
    if (reserved >= limit || cudaMalloc(&segment, kSegmentBytes) != cudaSuccess) {
      c10::reportOutOfMemoryToProfiler(kTensorBytes, allocated, reserved, {1, 0});
      return nullptr;
    }
    reserved += kSegmentBytes;
    for (int64_t at = 0; at < kSegmentBytes; at += kTensorBytes) spare.push_back(segment + at);
  }
  char* tensor = spare.back();
  spare.pop_back();
  allocated += kTensorBytes;
  c10::reportMemoryUsageToProfiler(tensor, kTensorBytes, allocated, reserved, {1, 0});
  return tensor;
}

extern "C" void tensor_delete(char* tensor) {
  spare.push_back(tensor);
  allocated -= kTensorBytes;
  c10::reportMemoryUsageToProfiler(tensor, -kTensorBytes, allocated, reserved, {1, 0});
}

extern "C" void cpu_tensor_new() {
  static std::vector<std::vector<char>> kept;
  c10::reportMemoryUsageToProfiler(kept.emplace_back(64).data(), 64, 0, 0, {0, -1});
}

extern "C" void set_limit(int tensors) { limit = static_cast<size_t>(tensors * kTensorBytes); }

extern "C" int tensor_write(char* tensor, int in_side_stream) {
  return cudaMemsetAsync(tensor, 0, 64, in_side_stream != 0 ? side_stream() : nullptr);
}
extern "C" void wait_for_side_stream() { cudaStreamSynchronize(side_stream()); }

extern "C" void capture(char* tensor) {
  cudaGraph_t captured = nullptr;
  cudaStreamBeginCapture(side_stream(), cudaStreamCaptureModeRelaxed);
  tensor_write(tensor, 1);
  cudaStreamEndCapture(side_stream(), &captured);
  cudaGraphInstantiateWithFlags(&graph, captured, 0);
}
extern "C" int replay() { return cudaGraphLaunch(graph, nullptr) == cudaSuccess ? 1 : 0; }

extern "C" c10::DataPtr* pinned_new() {
  return new c10::DataPtr(at::getHostAllocator(c10::DeviceType::cuda)->allocate(1 << 20));
}
extern "C" void pinned_delete(c10::DataPtr* tensor) { delete tensor; }
extern "C" int pinned_deleted() { return PinnedPool::deleted; }

// It keeps one tensor, and gives 7 if all of its arguments and its result got through.
extern "C" int backward() {
  torch::autograd::Engine engine;
  const auto result = engine.execute({{[] { tensor_new(); }}}, {{7}}, true, false, true, {{}, {}});
  return engine.ran ? result.at(0).value : 0;
}
