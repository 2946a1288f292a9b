// Each free relies on a default stream, or on a blocking call, for an order that it does give.
#include "../case.h"

#include "kernels.h"
#include "order_case.h"

#include <thread>

int main() {
  const Fixture fixture;
  const Kernels kernels;
  char host[64];
  cudaStream_t blocking;
  MUST(cudaStreamCreate(&blocking));

  char* p = pending_on(blocking);
  MUST(cudaFreeAsync(p, cudaStreamLegacy));
  finish();

  p = pool_block();
  hold(cudaStreamLegacy);
  MUST(cudaMemset(p, 0, kBytes));
  MUST(cudaFreeAsync(p, blocking));
  finish();

  p = pending_on(blocking);
  MUST(cudaMemcpy(spare, spare + 64, 64, kAcross));  // the host does not wait for this
  order(cudaStreamLegacy, owner);
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(blocking);
  MUST(cudaMemset(spare, 0, 64));  // nor for this
  order(cudaStreamLegacy, owner);
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pool_block();
  LAUNCH(kernels.fill, blocking, p);
  MUST(cudaMemcpy(host, spare, sizeof host, kDown));  // waits for blocking streams only
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(cudaStreamPerThread);
  MUST(cudaEventRecord(done, cudaStreamPerThread));
  std::thread([p] {
    MUST(cudaStreamWaitEvent(cudaStreamPerThread, done));
    MUST(cudaFreeAsync(p, cudaStreamPerThread));
    finish();
  }).join();

  std::thread([&p] { p = pending_on(user); }).join();
  MUST(cudaFreeAsync(p, user));
  finish();

  MUST(cudaStreamDestroy(blocking));
}
