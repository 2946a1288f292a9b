// An address goes back twice, once for each of its pieces.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  pool.give(p);
  MUST(pool.take() != p);
  pool.give(p);
}
