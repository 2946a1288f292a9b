// The piece lasts for as long as the graph is launched.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Fixture fixture;
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  cudaGraphExec_t exec = instantiated(captured([&] { MUST(cudaMemsetAsync(p, 0, kBytes, user)); }));
  SHOW(cudaGraphLaunch(exec, user));
  finish();
  pool.give(p);
}
