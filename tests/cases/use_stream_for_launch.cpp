// A kernel is launched on a stream that was destroyed.
// outcome: undefined
#include "case.h"

int main() {
  CUmodule module;
  CUfunction kernel;
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  MUST(cuModuleLoadData(&module, kModule));
  MUST(cuModuleGetFunction(&kernel, module, "nothing"));
  MUST(cuStreamDestroy(stream));
  SHOW(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));  // expect: use-after-release stream
}
