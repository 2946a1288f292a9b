// A piece that is taken during a capture stays the graph's, as in PyTorch's private pools.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Fixture fixture;
  const Slab slab;
  Pool pool(slab.memory);
  cudaGraphExec_t exec = instantiated(captured([&] {
    char* p = pool.take();
    MUST(cudaMemsetAsync(p, 0, kBytes, user));
    pool.give(p);
  }));
  SHOW(cudaGraphLaunch(exec, user));
  finish();
}
