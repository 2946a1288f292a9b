// A library fails to finalize, because a part of the program that knows nothing of it has reset the device.
#include <cuda_runtime.h>

#include <cstdio>

namespace comm {

void* symmetric_heap;

cudaError_t init() { return cudaMalloc(&symmetric_heap, 32 << 20); }
cudaError_t finalize() { return cudaFree(symmetric_heap); }

}  // namespace comm

void solve() {
  cudaMemset(comm::symmetric_heap, 0, 4096);
  cudaDeviceReset();  // to flush a profiler's data
}

int main() {
  if (comm::init() != cudaSuccess) return 1;
  solve();
  if (const cudaError_t error = comm::finalize()) {
    std::fprintf(stderr, "comm::finalize: %s\n", cudaGetErrorString(error));
    return 1;
  }
}
