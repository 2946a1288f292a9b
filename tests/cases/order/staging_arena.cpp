// Slots of one pinned allocation are refilled too early: in a long ring, and beside a slot that receives results.
// only: native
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
    std::memset(slot, step, kBytes);
    MUST(cudaMemcpyAsync(spare, slot, kBytes, kUp, user));  // expect: changed-in-flight pinned-memory
  }
  finish();

  hold(user);
  for (int step = 0; step < 4; ++step) {
    std::memset(arena, step, kBytes);
    MUST(cudaMemcpyAsync(spare, arena, kBytes, kUp, user));  // expect: changed-in-flight pinned-memory count=3
    MUST(cudaMemcpyAsync(arena + kBytes, spare, kBytes, kDown, user));
  }
  finish();
  MUST(cudaFreeHost(arena));
}
