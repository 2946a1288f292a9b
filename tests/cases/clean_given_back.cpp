// The buffers go back while the program goes on working.
#include "case.h"

int main() {
  static void* kept[8];
  void* weights;
  MUST(cudaMalloc(&weights, MiB));
  for (void*& p : kept) {
    MUST(cudaMalloc(&p, 64 * MiB));
    MUST(cudaMemset(weights, 0, MiB));
  }
  for (void* p : kept) MUST(cudaFree(p));
  MUST(cudaMemset(weights, 1, MiB));
  MUST(cudaFree(weights));
}
