// A copy reads memory that went with its context.
#include "case.h"

int main() {
  char host[64];
  void* p;
  MUST(cudaMalloc(&p, MiB));
  MUST(cudaDeviceReset());
  SHOW(cudaMemcpy(host, p, sizeof host, cudaMemcpyDeviceToHost));  // expect: use-after-context-destroyed device-memory bytes=1048576
}
