// Counts what UCX's memory hooks see of two allocations and one free. Link with libucm and libucs.
#include <cuda_runtime.h>

#include <cstdio>

extern "C" int ucm_set_event_handler(int events, int priority, void (*handler)(int, void*, void*), void* argument);

namespace {

constexpr int kDeviceAllocation = 1 << 20;
constexpr int kDeviceFree = 1 << 21;
int allocations = 0;
int frees = 0;

void count(int event, void* /*details*/, void* /*argument*/) { ++(event == kDeviceAllocation ? allocations : frees); }

}  // namespace

int main() {
  cudaFree(nullptr);
  if (ucm_set_event_handler(kDeviceAllocation | kDeviceFree, 0, count, nullptr) != 0) return 1;
  allocations = 0;  // it first reports what exists already
  void* freed = nullptr;
  void* lost = nullptr;
  cudaMalloc(&freed, 1 << 20);
  cudaMalloc(&lost, 1 << 20);
  cudaFree(freed);
  std::printf("UCX saw %d allocations and %d frees\n", allocations, frees);
}
