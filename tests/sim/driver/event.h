// Events.
#pragma once
#include <cuda.h>

#include <cstdint>
#include <optional>

#include "tests/sim/driver/shards.h"
#include "tests/sim/driver/work_queue.h"

namespace sim {

// A record is either behind queued work, or was complete when it was made.
struct Recording {
  Mark mark{};
  std::optional<Time> made_at{};  // Only with timing.
  std::uint64_t capture_id = 0;   // The capture in which it was made, if any.
};

}  // namespace sim

struct CUevent_st {
  CUcontext context = nullptr;
  unsigned flags = 0;
  std::uint64_t serial = 0;  // Tells apart the interprocess events that have had this handle.
  sim::SpinLock lock{};      // One thread may record while another waits.
  sim::Recording latest{};
};

namespace sim {

CUresult create_event(CUevent* out, unsigned flags);
// Crashes on a dead event.
CUresult check_event(CUevent event);

}  // namespace sim
