// A block from the C library's heap is given to CUDA.
#include "case.h"

int main() {
  void* block = std::malloc(4096);
  SHOW(cudaFree(block));  // expect: invalid-release
  std::free(block);
}
