// A piece goes back while a stream has yet to write it, and its next owner is on another.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Fixture fixture;
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  hold(user);
  MUST(cudaMemsetAsync(p, 1, kBytes, user));
  pool.give(p);  // expect: freed-in-flight pool-piece severity=error notes=again
  char* next = pool.take();
  MUST(cudaMemsetAsync(next, 2, kBytes, owner));
  finish();
  pool.give(next);
}
