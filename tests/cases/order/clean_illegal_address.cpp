// A kernel writes to a large block before it is freed.
#include "../case.h"

#include "kernels.h"

int main() {
  void *large, *input, *output;
  MUST(cudaMalloc(&input, 4096));
  MUST(cudaMalloc(&output, 4096));
  MUST(cudaMalloc(&large, 64 * MiB));
  const LibraryKernel store(kStoringKernels, "_Z5storePc");
  LAUNCH(store, nullptr, output);
  LAUNCH(store, nullptr, large);
  MUST(cudaFree(large));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaFree(input));
  SHOW(cudaFree(output));
  MUST(cudaDeviceReset());  // so that the library can be unloaded
}
