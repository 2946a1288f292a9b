// Without --pools the pool's calls do nothing.
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  for (int model = 0; model < 10; ++model) {
    char* scratch = pool.take(MiB);
    char* rows = pool.take(2 * MiB);
    MUST(cudaMemcpy(rows, scratch, 64, kAcross));
    pool.give(scratch);
  }
}
