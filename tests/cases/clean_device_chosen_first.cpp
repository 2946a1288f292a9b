// The GPU is chosen before any other call, so only its context is opened.
// gpus: 2
#include "case.h"

int main() {
  void* p;
  MUST(cudaSetDevice(1));
  MUST(cudaFree(nullptr));
  MUST(cudaMalloc(&p, MiB));
  SHOW(cudaFree(p));
}
