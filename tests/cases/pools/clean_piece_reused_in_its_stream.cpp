// Its next owner is on the same stream.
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
  char* next = pool.take();
  MUST(cudaMemsetAsync(next, 2, kBytes, user));
  finish();
  pool.give(next);
}
