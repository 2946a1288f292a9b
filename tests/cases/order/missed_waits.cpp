// Each free follows something that looks like a wait for the use, and is not.
#include "../case.h"

#include "order_case.h"

std::atomic<bool> called;

int main() {
  const Fixture fixture;
  cudaStream_t third;
  MUST(cudaStreamCreateWithFlags(&third, cudaStreamNonBlocking));

  char* p = pool_block();
  hold(user);
  MUST(cudaEventRecord(done, user));  // before the use
  MUST(cudaMemsetAsync(p, 0, kBytes, user));
  MUST(cudaStreamWaitEvent(owner, done));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory bytes=4096
  finish();

  p = pending_on(user);
  MUST(cudaEventRecord(done, user));
  MUST(cudaStreamWaitEvent(third, done));  // the wrong stream waits
  MUST(cudaFreeAsync(p, owner));           // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(user);
  MUST(cudaEventRecord(done, user));
  MUST(cudaEventRecord(done, third));  // replaces the first record
  MUST(cudaStreamWaitEvent(owner, done));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(user);
  MUST(cudaEventRecord(done, user));
  SHOW(cudaEventQuery(done));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(user);
  SHOW(cudaStreamQuery(user));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(user);
  const cudaHostFn_t announce = [](void*) { called = true; };
  MUST(cudaLaunchHostFunc(user, announce, nullptr));
  MUST(cudaFreeAsync(p, owner));  // expect: freed-in-flight pool-memory
  finish();

  p = pending_on(third);
  MUST(cudaStreamDestroy(third));  // does not wait
  MUST(cudaFreeAsync(p, owner));   // expect: freed-in-flight pool-memory
  finish();
}
