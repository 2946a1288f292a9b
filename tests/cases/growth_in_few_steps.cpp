// Eight large steps are enough, however quick.
#include "case.h"

int main() {
  static void* kept[8];
  void* weights;
  MUST(cudaMalloc(&weights, MiB));
  for (void*& p : kept) {
    MUST(cudaMalloc(&p, 64 * MiB));  // expect: growth device-memory bytes=536870912
    MUST(cudaMemset(weights, 0, MiB));
  }
  for (void* p : kept) MUST(cudaFree(p));
  MUST(cudaFree(weights));
}
