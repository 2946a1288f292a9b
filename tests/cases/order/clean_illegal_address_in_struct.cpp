// A kernel's first launch writes through a live pointer inside a struct.
#include "../case.h"

#include "kernels.h"

int main() {
  void *large, *other;
  MUST(cudaMalloc(&other, 4096));
  MUST(cudaMalloc(&large, 64 * MiB));
  const LibraryKernel scatter(kStoringKernels, "_Z7scatter5Batch");
  const Batch batch{1, {large}};
  LAUNCH(scatter, nullptr, batch);
  MUST(cudaFree(large));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaFree(other));
  MUST(cudaDeviceReset());  // so that the library can be unloaded
}
