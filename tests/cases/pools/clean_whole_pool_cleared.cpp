// The pool's whole memory is written, which begins where a released piece did.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Slab slab;
  Pool pool(slab.memory);
  char* p = pool.take();
  pool.give(p);
  SHOW(cudaMemset(slab.memory, 0, MiB));
}
