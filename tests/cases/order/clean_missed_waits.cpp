// Each free follows a real wait for the use.
#include "../case.h"

#include "order_case.h"

std::atomic<bool> called;

int main() {
  const Fixture fixture;
  cudaStream_t third;
  MUST(cudaStreamCreateWithFlags(&third, cudaStreamNonBlocking));

  char* p = pool_block();
  hold(user);
  MUST(cudaMemsetAsync(p, 0, kBytes, user));
  MUST(cudaEventRecord(done, user));
  MUST(cudaStreamWaitEvent(owner, done));
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(user);
  MUST(cudaEventRecord(done, user));
  MUST(cudaStreamWaitEvent(owner, done));
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(user);
  MUST(cudaEventRecord(done, user));
  MUST(cudaStreamWaitEvent(owner, done));
  MUST(cudaEventRecord(done, third));  // does not affect the earlier wait
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(user);
  MUST(cudaEventRecord(done, user));
  SHOW(cudaEventQuery(done));
  let_go();
  while (cudaEventQuery(done) == cudaErrorNotReady) usleep(1000);
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(user);
  SHOW(cudaStreamQuery(user));
  let_go();
  while (cudaStreamQuery(user) == cudaErrorNotReady) usleep(1000);
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(user);
  const cudaHostFn_t announce = [](void*) { called = true; };
  MUST(cudaLaunchHostFunc(user, announce, nullptr));
  let_go();
  while (!called) usleep(1000);
  MUST(cudaFreeAsync(p, owner));
  finish();

  p = pending_on(third);
  order(third, owner);
  MUST(cudaStreamDestroy(third));  // does not wait
  MUST(cudaFreeAsync(p, owner));
  finish();
}
