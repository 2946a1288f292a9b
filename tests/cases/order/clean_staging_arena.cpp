// Slots of one pinned allocation are refilled after a wait: in a long ring, and beside a slot that receives results.
#include "../case.h"

#include "order_case.h"

int main() {
  constexpr int kSlots = 40;
  const Fixture fixture;
  char* arena;
  MUST(cudaMallocHost(&arena, kSlots * kBytes));

  hold(user);
  for (int step = 0; step < 2 * kSlots; ++step) {
    char* slot = arena + step % kSlots * kBytes;
    if (step == kSlots) finish();
    std::memset(slot, step, kBytes);
    MUST(cudaMemcpyAsync(spare, slot, kBytes, kUp, user));
  }
  finish();

  hold(user);
  for (int step = 0; step < 4; ++step) {
    if (step != 0) finish();
    std::memset(arena, step, kBytes);
    MUST(cudaMemcpyAsync(spare, arena, kBytes, kUp, user));
    MUST(cudaMemcpyAsync(arena + kBytes, spare, kBytes, kDown, user));
  }
  finish();
  MUST(cudaFreeHost(arena));
}
