// The current pool is destroyed, its memory is freed on another stream, and the default pool is borrowed.
#include "case.h"

int main() {
  void* p;
  cudaMemPool_t pool, built_in;
  const cudaMemPoolProps props = pool_on_device_0();
  MUST(cudaDeviceGetDefaultMemPool(&built_in, 0));
  MUST(cudaMemPoolCreate(&pool, &props));
  MUST(cudaDeviceSetMemPool(0, pool));
  MUST(cudaMallocFromPoolAsync(&p, 4096, pool, nullptr));
  MUST(cudaDeviceSynchronize());
  MUST(cudaMemPoolDestroy(pool));
  SHOW(cudaFreeAsync(p, cudaStreamPerThread));
}
