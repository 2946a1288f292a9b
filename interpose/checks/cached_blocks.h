// A cache such as CUB's makes an event with each block, and records it when the block comes back. That is all that
// shows of it, so this notes which blocks have come back at least once. The report knows whose they are.
#pragma once
#include "interpose/checks/events.h"

namespace gpuleak::checks {

class CachedBlocks {
 public:
  struct PerThread {
    uint64_t block = 0;  // if the thread's latest acquisition was device memory
  };

  [[gnu::always_inline]] void on(auto& call, const Acquired& acquired) {
    PerThread& latest = call.per_thread();
    const model::Acquisition& what = acquired.what;
    const uint64_t block = std::exchange(latest.block, what.resource == Resource::device_memory ? what.address : 0);
    if (block != 0 && what.resource == Resource::event) [[unlikely]]
      pair(call.tracker(), block, what.address);
  }

  void on(auto& call, const CatchingUp& /*event*/) {
    model::Tracker& tracker = call.tracker();
    const std::lock_guard lock(mutex_);
    for (const auto& [block, event] : events_) {
      if (tracker.follows_order() && !tracker.order().knows_event(event)) continue;
      tracker.amend({Resource::device_memory, block}, [&](ledger::Slot& slot) {
        slot.label = tracker.ledger().relabel(slot.label, [](ledger::Label& label) { label.came_back = 1; });
      });
    }
  }

 private:
  [[gnu::noinline]] void pair(model::Tracker& tracker, uint64_t block, uint64_t event) {
    const std::lock_guard lock(mutex_);
    events_[block] = event;
    if (events_.size() < limit_) return;
    std::erase_if(events_, [&](const auto& one) { return !tracker.find({Resource::device_memory, one.first}).live(); });
    limit_ = 2 * events_.size() + kLeastLimit;
  }

  static constexpr size_t kLeastLimit = 1024;
  std::mutex mutex_;
  std::unordered_map<uint64_t, uint64_t> events_;  // by their blocks
  size_t limit_ = kLeastLimit;
};

}  // namespace gpuleak::checks
