// A piece never goes back, though the pool's memory does.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  for (int model = 0; model < 10; ++model) {
    char* scratch = pool.take(MiB);
    char* rows = pool.take(2 * MiB);  // expect: leak pool-piece count=10 bytes=20971520
    MUST(cudaMemcpy(rows, scratch, 64, kAcross));
    pool.give(scratch);
  }
}
