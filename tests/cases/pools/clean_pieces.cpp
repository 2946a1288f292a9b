// Every piece goes back.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  for (int model = 0; model < 10; ++model) {
    char* scratch = pool.take(MiB);
    char* rows = pool.take(2 * MiB);
    MUST(cudaMemcpy(rows, scratch, 64, kAcross));
    pool.give(scratch);
    pool.give(rows);
  }
}
