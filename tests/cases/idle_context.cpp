// A call before the GPU is chosen opens a context on the first one, which is never used.
// gpus: 2
#include "case.h"

int main() {
  void* p;
  MUST(cudaFree(nullptr));  // expect: idle-context context count=1
  MUST(cudaSetDevice(1));
  MUST(cudaMalloc(&p, MiB));
  SHOW(cudaFree(p));
}
