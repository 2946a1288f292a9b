// A graph is launched after its piece has gone to another owner.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Fixture fixture;
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  cudaGraphExec_t exec = instantiated(captured([&] { MUST(cudaMemsetAsync(p, 0, kBytes, user)); }));
  pool.give(p);
  char* next = pool.take();
  SHOW(cudaGraphLaunch(exec, user));  // expect: use-after-release pool-piece
  finish();
  pool.give(next);
}
