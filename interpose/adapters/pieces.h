// What every pool's adapter calls. All are for use inside Call::record.
#pragma once
#include "interpose/recorder/call.h"

namespace gpuleak::adapters {

struct Handout {
  uint64_t pool;  // any number but 0 that tells it from a pool that it lies in
  uint64_t address;
  uint64_t bytes;
  Resource resource = Resource::pool_piece;
  bool by_framework = false;  // see model::Cut
  int16_t device = -1;        // if it is given, the piece counts even where no CUDA allocation is known around it
};

// After the pool has chosen the piece.
void hand_out(recorder::Call& call, const Handout& piece);

// Before the pool can hand it out again. `pool` may be model::Pieces::kAnyPool.
void take_back(recorder::Call& call, uint64_t pool, uint64_t address);
// The same for a framework's, which is never released twice, and whose release seldom needs a stack.
void take_back_from_framework(recorder::Call& call, Resource resource, uint64_t address);

void resize(recorder::Call& call, uint64_t address, uint64_t bytes);
// All that the pool has handed out is released at once, or else is lost with the pool.
void empty_pool(recorder::Call& call, uint64_t pool, bool are_lost);

// At the exit, and outside any call. A piece gives way to those that another pool cuts from it, and now counts again
// if none of those is left.
void count_empty_slabs(recorder::Recorder& recorder);

}  // namespace gpuleak::adapters
