// The loop only fills its buffers, and the work comes afterwards.
#include "case.h"

int main() {
  static void* kept[8];
  void* weights;
  MUST(cudaMalloc(&weights, MiB));
  for (void*& p : kept) {
    MUST(cudaMalloc(&p, 64 * MiB));
    MUST(cudaMemset(p, 0, MiB));
  }
  MUST(cudaMemcpy(kept[0], kept[1], MiB, cudaMemcpyDeviceToDevice));
  for (void* p : kept) MUST(cudaFree(p));
  MUST(cudaFree(weights));
}
