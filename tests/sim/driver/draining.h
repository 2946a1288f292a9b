// Blocks that were freed on a busy stream. Until it gets that far, only that stream may have them again.
#pragma once
#include <cuda.h>

#include <cstddef>

#include "tests/sim/driver/heap.h"

namespace sim {

// Releases at once if the stream is null or idle. False if another thread was first.
bool release_in_order(const Place& place, CUstream stream);
// Makes live again a block of about this size that the stream has freed into the pool, if there is one.
bool reuse_in_order(CUstream stream, CUmemoryPool pool, std::size_t bytes, Place* out);

}  // namespace sim
