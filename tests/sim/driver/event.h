// Events.
#pragma once
#include <cuda.h>

#include <chrono>
#include <cstdint>
#include <optional>

struct CUevent_st {
  CUcontext context = nullptr;
  unsigned flags = 0;
  std::uint64_t serial = 0;      // Tells apart the interprocess events that have had this handle.
  std::uint64_t capture_id = 0;  // The capture in which it was last recorded, if any.
  std::optional<std::chrono::steady_clock::time_point> recorded_at{};
};

namespace sim {

CUresult create_event(CUevent* out, unsigned flags);
// Crashes on a dead event.
CUresult check_event(CUevent event);

}  // namespace sim
