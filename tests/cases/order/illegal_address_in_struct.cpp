// A kernel's first launch faults on a freed pointer inside a struct, and the next free fails.
#include "../case.h"

#include "kernels.h"

int main() {
  void *large, *other;
  MUST(cudaMalloc(&other, 4096));
  MUST(cudaMalloc(&large, 64 * MiB));
  const LibraryKernel scatter(kStoringKernels, "_Z7scatter5Batch");
  const Batch batch{1, {large}};
  MUST(cudaFree(large));
  LAUNCH(scatter, nullptr, batch);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaFree(other));    // expect: failed-release device-memory notes=scatter
  MUST(cudaDeviceReset());  // so that the library can be unloaded
}
