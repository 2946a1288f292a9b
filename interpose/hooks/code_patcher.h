// Diverts functions while other threads may be running them. It allocates no heap, so it serves in a forked child.
//
// Each patch is one atomic store. It is safe if it changes only the first instruction, since no thread can have stopped
// inside that. On x86-64 a jump is longer than `push %rbp`, so only its first byte is written, and the four bytes that
// follow serve as its distance: a page is mapped where they happen to point. If that place is taken, all five bytes are
// written, but only while no other thread is running. A forked child has no other, and so needs no such page.
#pragma once
#include "interpose/hooks/runtime_calls.h"
#include "interpose/hooks/writable_code.h"

namespace gpuleak::hooks {

// Null in a process that has one thread.
using OthersAreAsleep = bool (*)();

class CodePatcher {
 public:
  // False if the function stays as it was.
  bool divert(Diversion& diversion, WritableCode& code, OthersAreAsleep others_are_asleep);
  // An entry to the hook for callers to be bound to, with no change to the function. Null on failure.
  void* make_entry(Diversion& diversion, WritableCode& code);

 private:
  // `near` may be 0. The result is 0 on failure.
  uintptr_t reserve_cell(uintptr_t near);
  // An island is the far jump at a place that a one-byte patch leads to.
  bool claim_island(uintptr_t address, size_t size);
  bool build_island(const uint8_t* function, uintptr_t cell);

  uintptr_t free_cell_ = 0;
  std::array<uintptr_t, 1024> islands_{};
  size_t island_count_ = 0;
};

}  // namespace gpuleak::hooks
