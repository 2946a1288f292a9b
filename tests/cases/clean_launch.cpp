// A stream is destroyed right after a launch on it.
#include "case.h"

int main() {
  CUmodule module;
  CUfunction kernel;
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  MUST(cuModuleLoadData(&module, kModule));
  MUST(cuModuleGetFunction(&kernel, module, "nothing"));
  SHOW(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
  MUST(cuStreamDestroy(stream));
}
