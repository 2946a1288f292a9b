// A buffer is freed on the stream that made it while a kernel on another stream has yet to write it.
#include "../case.h"

#include <cstdint>

__global__ void store(int* p, int value) { *p = value; }

void earlier_work(void*) { usleep(400000); }

int main() {
  int *buffer, *next, seen;
  cudaMemPool_t pool;
  cudaStream_t owner, user;
  uint64_t keep = UINT64_MAX;  // freed memory stays mapped, so the late write cannot fault
  MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
  MUST(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  MUST(cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking));
  MUST(cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking));
  MUST(cudaMallocAsync(&buffer, 4096, owner));
  store<<<1, 1, 0, owner>>>(buffer, 0);
  MUST(cudaStreamSynchronize(owner));
  MUST(cudaLaunchHostFunc(user, earlier_work, nullptr));
  store<<<1, 1, 0, user>>>(buffer, 1);
  MUST(cudaFreeAsync(buffer, owner));  // expect: freed-in-flight pool-memory bytes=4096
  MUST(cudaMallocAsync(&next, 4096, owner));
  store<<<1, 1, 0, owner>>>(next, 2);
  MUST(cudaDeviceSynchronize());
  MUST(cudaMemcpy(&seen, next, sizeof seen, cudaMemcpyDeviceToHost));
  SHOW(seen == 2);
  MUST(cudaFree(next));
  MUST(cudaStreamDestroy(owner));
  MUST(cudaStreamDestroy(user));
}
