// Destroying a pool does not free what was allocated from it.
#include "case.h"

int main() {
  void* p;
  cudaMemPool_t pool, built_in;
  const cudaMemPoolProps props = pool_on_device_0();
  MUST(cudaDeviceGetDefaultMemPool(&built_in, 0));
  MUST(cudaMemPoolCreate(&pool, &props));
  MUST(cudaDeviceSetMemPool(0, pool));
  MUST(cudaMallocFromPoolAsync(&p, 4096, pool, nullptr));  // expect: leak pool-memory bytes=4096
  MUST(cudaDeviceSynchronize());
  MUST(cudaMemPoolDestroy(pool));
}
