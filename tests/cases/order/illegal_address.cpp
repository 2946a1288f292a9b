// A kernel writes to a large freed block and faults, after which every free fails.
#include "../case.h"

#include "kernels.h"

int main() {
  void *large, *input, *output;
  MUST(cudaMalloc(&input, 4096));
  MUST(cudaMalloc(&output, 4096));
  MUST(cudaMalloc(&large, 64 * MiB));
  const LibraryKernel store(kStoringKernels, "_Z5storePc");
  LAUNCH(store, nullptr, output);
  MUST(cudaFree(large));
  LAUNCH(store, nullptr, large);  // expect: use-after-release device-memory bytes=67108864 notes=illegal
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaFree(input));
  SHOW(cudaFree(output));
  MUST(cudaDeviceReset());  // so that the library can be unloaded
}
