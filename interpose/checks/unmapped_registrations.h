// Host memory is unmapped while it is registered with CUDA.
#pragma once
#include "interpose/checks/events.h"

namespace gpuleak::checks {

class UnmappedRegistrations {
 public:
  void on(auto& call, const HostMemoryUnmapped& unmapped) {
    model::Tracker& tracker = call.tracker();
    uint64_t start = unmapped.start;
    while (const auto range = tracker.registrations().first_overlap(start, unmapped.end)) {
      start = range->end;
      const Key key(Resource::host_registration, range->start);
      if (is_unexplained(tracker, key))
        tracker.count_fault_of_live(call.caller(), Kind::freed_while_registered, key, 0);
    }
  }

 private:
  static bool is_unexplained(model::Tracker& tracker, Key key) {
    const model::Tracker::Entry entry = tracker.find(key);
    return entry.live() && entry.node->slot->explained == 0;
  }
};

}  // namespace gpuleak::checks
