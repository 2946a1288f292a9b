// A piece goes back twice.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  pool.give(p);
  pool.give(p);  // expect: double-release pool-piece bytes=4096
}
