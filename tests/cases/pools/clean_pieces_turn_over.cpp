// Only the latest ten are kept.
// env: GPULEAK_POOLS=1
#include "pool_case.h"

int main() {
  const Fixture fixture;
  const Slab slab;
  Pool pool(slab.memory);
  std::vector<char*> kept;
  for (int step = 0; step < 100; ++step) {
    kept.push_back(pool.take(MiB));
    MUST(cudaMemset(spare, step, kBytes));
    if (kept.size() <= 10) continue;
    pool.give(kept.front());
    kept.erase(kept.begin());
  }
  for (char* piece : kept) pool.give(piece);
}
