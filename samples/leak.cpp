// A halo exchange that forgets one of its two buffers on every step.
#include <cuda_runtime.h>

#include <cstdio>

constexpr size_t kFieldBytes = 64 << 20;
constexpr size_t kHaloBytes = 1 << 20;

void exchange_halo(char* field) {
  char *send, *receive;
  cudaMalloc(&send, kHaloBytes);
  cudaMalloc(&receive, kHaloBytes);
  cudaMemcpy(send, field, kHaloBytes, cudaMemcpyDeviceToDevice);
  cudaMemcpy(receive, send, kHaloBytes, cudaMemcpyDeviceToDevice);
  cudaMemcpy(field + kFieldBytes - kHaloBytes, receive, kHaloBytes, cudaMemcpyDeviceToDevice);
  cudaFree(send);
}

int main() {
  char* field;
  if (const cudaError_t error = cudaMalloc(&field, kFieldBytes)) {
    std::fprintf(stderr, "cudaMalloc: %s\n", cudaGetErrorString(error));
    return 1;
  }
  for (int step = 0; step < 20; ++step) exchange_halo(field);
  cudaFree(field);
  std::puts("20 steps done");
}
