// The memory is in use on GPU 1, and the wait before its free is for GPU 0.
// gpus: 2
#include "../case.h"

#include "order_case.h"

int main() {
  char* on_first = device_block();
  MUST(cudaMemset(on_first, 0, kBytes));
  MUST(cudaFree(on_first));
  MUST(cudaSetDevice(1));
  const Fixture fixture;

  char* p = pending_on(user);
  MUST(cudaSetDevice(0));
  MUST(cudaDeviceSynchronize());
  MUST(cudaSetDevice(1));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();
}
