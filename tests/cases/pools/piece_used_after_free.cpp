// A piece is written after it has gone back.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  pool.give(p);
  SHOW(cudaMemset(p, 0, kBytes));  // expect: use-after-release pool-piece
}
