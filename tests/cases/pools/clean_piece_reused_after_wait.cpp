// The next owner's stream waits for the last one's, though only after the release.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Fixture fixture;
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  hold(user);
  MUST(cudaMemsetAsync(p, 1, kBytes, user));
  pool.give(p);
  order(user, owner);
  char* next = pool.take();
  MUST(cudaMemsetAsync(next, 2, kBytes, owner));
  finish();
  pool.give(next);
}
