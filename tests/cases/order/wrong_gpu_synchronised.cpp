// The memory is in use on GPU 1, and the waits before its frees are for GPU 0.
// gpus: 2
#include "../case.h"

#include "order_case.h"

int main() {
  char* on_first = device_block();
  MUST(cudaMemset(on_first, 0, kBytes));
  MUST(cudaSetDevice(1));
  const Fixture fixture;

  char* p = pending_on(user);
  MUST(cudaSetDevice(0));
  MUST(cudaDeviceSynchronize());
  MUST(cudaSetDevice(1));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(user);
  MUST(cudaSetDevice(0));
  MUST(cudaFree(on_first));  // waits for its own GPU
  MUST(cudaSetDevice(1));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();
}
