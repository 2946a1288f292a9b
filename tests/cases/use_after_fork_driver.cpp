// A child frees, through the driver, what its parent allocated.
#include "case.h"

int main() {
  void* p;
  MUST(cudaMalloc(&p, 4096));
  if (fork() == 0) {
    SHOW(cuMemFree(reinterpret_cast<CUdeviceptr>(p)));  // expect: use-after-fork
    _exit(0);
  }
  wait(nullptr);
  MUST(cudaFree(p));
}
