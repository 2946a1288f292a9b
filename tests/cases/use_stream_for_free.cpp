// Memory is freed in the order of a stream that was destroyed.
// outcome: undefined
#include "case.h"

int main() {
  void* p;
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMallocAsync(&p, 4096, stream));
  MUST(cudaStreamDestroy(stream));
  SHOW(cudaFreeAsync(p, stream));  // expect: use-after-release stream
  cudaFree(p);
}
