// A copy and a fill fail for a reason that has nothing to do with lifetimes.
#include "case.h"

int main() {
  char host[64] = {};
  char *neighbour, *p;
  MUST(cudaMalloc(&neighbour, 4096));
  MUST(cudaMalloc(&p, 4096));
  MUST(cudaFree(p));
  p = nullptr;
  SHOW(cudaMemcpyAsync(p, host, sizeof host, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(p, 0, 64));
  MUST(cudaFree(neighbour));
}
