// Each pool ends with a piece in use, and the next one gets its addresses.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  for (int test = 0; test < 3; ++test) {
    const Slab slab;
    Pool pool(slab.memory);
    pool.take();  // expect: leak pool-piece count=3
  }
}
