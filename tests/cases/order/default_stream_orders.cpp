// Each free relies on a default stream, or on a call that only seems to block, for an order that it does not give.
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

  char* p = pending_on(user);
  MUST(cudaFreeAsync(p, cudaStreamLegacy));  // expect: freed-in-flight pool-memory
  finish();

  p = pool_block();
  hold(cudaStreamLegacy);
  MUST(cudaMemset(p, 0, kBytes));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(blocking);
  MUST(cudaMemcpy(spare, spare + 64, 64, kAcross));  // the host does not wait for this
  MUST(cudaFreeAsync(p, owner));                     // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(blocking);
  MUST(cudaMemset(spare, 0, 64));  // nor for this
  MUST(cudaFreeAsync(p, owner));   // expect: freed-in-flight pool-memory
  finish();

  p = pool_block();
  hold(user);
  LAUNCH(kernels.fill, user, p);
  MUST(cudaMemcpy(host, spare, sizeof host, kDown));  // waits for blocking streams only
  MUST(cudaFreeAsync(p, owner));                      // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(cudaStreamPerThread);
  std::thread([p] {
    MUST(cudaFreeAsync(p, cudaStreamPerThread));  // expect: freed-in-flight pool-memory
    finish();
  }).join();

  std::thread([&p] { p = pending_on(user); }).join();
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();

  MUST(cudaStreamDestroy(blocking));
}
