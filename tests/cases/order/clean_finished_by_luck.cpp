// The host waits for the other stream's work before the frees.
#include "../case.h"

#include "order_case.h"

int main() {
  const Fixture fixture;
  char *used = pool_block(), *made, *result;
  MUST(cudaMallocHost(&result, 1));
  *result = 0;
  MUST(cudaMallocAsync(&made, kBytes, user));
  MUST(cudaMemsetAsync(used, 1, kBytes, user));
  MUST(cudaMemcpyAsync(result, used, 1, kDown, user));
  while (!*static_cast<volatile char*>(result)) usleep(1000);
  MUST(cudaStreamSynchronize(user));
  MUST(cudaFreeAsync(used, owner));
  MUST(cudaFreeAsync(made, owner));
  MUST(cudaFreeHost(result));
}
