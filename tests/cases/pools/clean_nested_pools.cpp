// Both pools get everything back.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  char* part = pool.take(16 * MiB);
  Pool small(part, "small");
  char* first = small.take();
  small.give(small.take());
  small.give(first);
  pool.give(part);
}
