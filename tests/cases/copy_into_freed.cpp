// A copy and a fill write to memory that was freed.
#include "case.h"

int main() {
  char host[64] = {};
  char *neighbour, *p;
  MUST(cudaMalloc(&neighbour, 4096));
  MUST(cudaMalloc(&p, 4096));
  MUST(cudaFree(p));
  SHOW(cudaMemcpyAsync(p, host, sizeof host, cudaMemcpyHostToDevice));  // expect: use-after-release device-memory bytes=4096
  SHOW(cudaMemset(p, 0, 64));  // expect: use-after-release device-memory bytes=4096
  MUST(cudaFree(neighbour));
}
