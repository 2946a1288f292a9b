// One buffer that is lost, one that a global holds, and a singleton.
#include <cuda_runtime.h>

void* table = nullptr;

void* workspace() {
  static void* memory = nullptr;
  if (memory == nullptr) cudaMalloc(&memory, 4 << 20);
  return memory;
}

int main() {
  cudaMalloc(&table, 1 << 20);
  cudaMalloc(&table, 2 << 20);
  cudaMemset(workspace(), 0, 64);
}
