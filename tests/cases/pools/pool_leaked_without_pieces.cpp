// Every piece went back, so the pool's memory is a leak of its own.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  char* memory;
  MUST(cudaMalloc(&memory, MiB));  // expect: leak device-memory
  Pool pool(memory);
  pool.give(pool.take());
}
