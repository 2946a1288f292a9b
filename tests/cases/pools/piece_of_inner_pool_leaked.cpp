// The inner pool gets everything back, and keeps the piece that it lies in.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  char* part = pool.take(16 * MiB);  // expect: leak pool-piece bytes=16777216
  Pool small(part, "small");
  small.give(small.take());
}
