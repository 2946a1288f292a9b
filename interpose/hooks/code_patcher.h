// Diverts functions while other threads may be running them. It allocates no heap, so it serves in a forked child.
//
// Each patch is one atomic store. It is safe if it changes only the first instruction, since no thread can have stopped
// inside that. On x86-64 a jump is longer than `push %rbp`, so only its first byte is written, and the four bytes that
// follow serve as its distance: a page is mapped where they happen to point. If that place is taken, all five bytes are
// written, but only while no other thread is running.
#pragma once
#include "interpose/hooks/machine_code.h"
#include "interpose/hooks/runtime_calls.h"

namespace gpuleak::hooks {

class CodePatcher {
 public:
  // False if the function stays as it was.
  bool divert(Diversion& diversion, bool (*others_are_asleep)());
  // An entry to the hook for callers to be bound to, with no change to the function. Null on failure.
  void* make_entry(Diversion& diversion);

 private:
  // `near` may be 0. The result is 0 on failure.
  uintptr_t reserve_cell(uintptr_t near);
  // An island is the far jump at a place that a one-byte patch leads to.
  bool claim_island(uintptr_t address, size_t size);

  uintptr_t free_cell_ = 0;
  std::array<uintptr_t, 1024> islands_{};
  size_t island_count_ = 0;
};

}  // namespace gpuleak::hooks
