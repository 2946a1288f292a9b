// One pool lies in a piece of another, and all three begin at one address. Only the inner piece counts.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  char* part = pool.take(16 * MiB);
  Pool small(part, "small");
  char* first = small.take();
  small.take();  // expect: leak pool-piece count=1 bytes=4096
  small.give(first);
  pool.give(part);
}
