// One more piece is kept in each step, inside a pool that stays the same.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Fixture fixture;
  const Slab slab;
  Pool pool(slab.memory);
  std::vector<char*> kept;
  for (int step = 0; step < 100; ++step) {
    kept.push_back(pool.take(MiB));  // expect: growth pool-piece bytes=104857600
    MUST(cudaMemset(spare, step, kBytes));
  }
  for (char* piece : kept) pool.give(piece);
}
