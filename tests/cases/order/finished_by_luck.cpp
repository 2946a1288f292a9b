// The other stream's work is over by the time of the frees, but nothing waited for it.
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
  usleep(300000);                    // the last of the work has run; this lets the stream say so
  MUST(cudaFreeAsync(used, owner));  // expect: freed-in-flight pool-memory severity=warning
  MUST(cudaFreeAsync(made, owner));  // expect: freed-in-flight pool-memory severity=error
  MUST(cudaFreeHost(result));
}
