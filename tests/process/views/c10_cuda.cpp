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

}  // namespace

// Null when the GPU is full.
extern "C" void* tensor_new() {
  if (spare.empty()) {
    char* segment = nullptr;
    if (cudaMalloc(&segment, kSegmentBytes) != cudaSuccess) return nullptr;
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
