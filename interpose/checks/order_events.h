// The events of the checks of order, which GPULEAK_ORDER=0 turns off. All are told, and `call` has no per_thread().
#pragma once
#include "interpose/checks/events.h"

namespace gpuleak::checks {

// Before a release that waits for nothing is forwarded.
struct ReleasingAtOnce {
  const model::Claim& claim;  // it has a block
  model::Queue* queue;        // if it is a release in a stream
  const std::function<bool(model::Moment)>& stream_is_idle;
  model::CountedFault& fault;  // it is withdrawn if the release fails
};

// Before a launch, copy or replay that names released memory is forwarded.
struct ReleasedMemoryNamed {
  const model::Subject& subject;
  bool swept;  // with its context
  model::Moment moment;
  std::vector<PendingFault>& pending;
};

// The first work on a piece whose memory another had before.
struct PieceReused {
  std::span<const model::FormerUse> former_uses;
  model::Queue& queue;
  Doubt doubt;
  const std::function<bool(model::Moment)>& stream_is_idle;
};

struct BlockPart {
  model::Block* block;
  uint64_t start;
  uint64_t end;

  static BlockPart all_of(model::Block& block) { return {&block, block.start(), block.end()}; }
  static BlockPart of(model::Block& block, uint64_t start, uint64_t bytes) {
    return {&block, start, start + std::min(bytes, block.end() - start)};
  }
  bool overlaps(const BlockPart& other) const { return start < other.end && other.start < end; }
  bool operator==(const BlockPart&) const = default;
};

// An asynchronous copy from pinned or registered memory was queued.
struct CopyingFromHost {
  BlockPart part;
  model::Queue& queue;
  model::Moment moment;
};

// Work that may write to pinned or registered memory is being queued.
struct HostMemoryWritten {
  BlockPart part;
  model::Access access;
};

// Before a call in which the host may wait for the GPU, or ask whether it is done.
struct Waiting {};

// More work is known to be finished, or is excused. `call` may have no caller().
struct Waited {};

// Around a host callback, on its thread. `call` has no caller().
struct CallbackStarting {
  bool has_data;
};
struct CallbackEnded {};

// Before a call that may destroy a context.
struct ContextEnding {};

// `key` tells streams apart, where `handle` may be a built-in one.
struct CaptureBegan {
  uint64_t key;
  uint64_t handle;
};

// The program has tried to end it, or destroys its stream.
struct CaptureEnding {
  uint64_t key;
};

// Any call of the driver, a release too.
struct Refused {
  Result result;
};

// Before libc's free. `bytes` is 0 if the block's size is not known.
struct HeapBlockFreed {
  uint64_t start;
  uint64_t bytes;
};

}  // namespace gpuleak::checks
