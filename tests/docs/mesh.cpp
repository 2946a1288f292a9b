// A leak through a wrapper.
#include <cuda_runtime.h>

void* device_alloc(size_t bytes) {
  void* block = nullptr;
  cudaMalloc(&block, bytes);
  return block;
}

void refine() { cudaMemset(device_alloc(8 << 20), 0, 64); }

int main() { refine(); }
