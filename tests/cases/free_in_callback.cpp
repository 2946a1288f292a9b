// A host callback may not call CUDA; the error goes unchecked and the memory stays.
#include "case.h"

void on_done(void* p) {
  SHOW(cuMemFree(reinterpret_cast<CUdeviceptr>(p)));  // expect: failed-release device-memory bytes=4096
}

int main() {
  void* p;
  MUST(cudaMalloc(&p, 4096));
  MUST(cudaLaunchHostFunc(nullptr, on_done, p));
  MUST(cudaDeviceSynchronize());
}
