// The GPU has met an illegal address, which some later call reports. This stores the launches that may be the cause.
#pragma once
#include "interpose/checks/order_events.h"

namespace gpuleak::checks {

class GpuFaults {
 public:
  // Also for a word that by itself proves nothing.
  void on(auto& /*call*/, const ReleasedMemoryNamed& named) {
    const std::lock_guard lock(mutex_);
    if (suspects_.size() == kMostLaunches) suspects_.pop_front();
    suspects_.push_back({named.subject, named.moment});
  }

  void on(auto& call, const Refused& refusal) {
    if (refusal.result.outcome == Outcome::gpu_fault) store_launches(call.tracker(), refusal.result.code);
  }

 private:
  static constexpr size_t kMostLaunches = 8;

  struct Suspect {
    model::Subject memory;
    model::Moment moment;
  };

  // Only for the first fault: every call fails from then on.
  void store_launches(model::Tracker& tracker, int32_t result) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(faulted_, true)) return;
    for (const auto& [memory, moment] : suspects_) {
      if (tracker.order().is_finished(moment)) continue;
      tracker.ledger().append(ledger::Launch{.use = memory.use,
                                             .bytes = memory.bytes,
                                             .result = result,
                                             .acquired = memory.acquired,
                                             .released = memory.released,
                                             .resource = memory.resource});
    }
    std::vector<ledger::Use> recent = tracker.order().recent_launches();
    recent.resize(std::min(recent.size(), kMostLaunches));
    for (const ledger::Use& use : recent) tracker.ledger().append(ledger::Launch{.use = use, .result = result});
  }

  std::mutex mutex_;
  std::deque<Suspect> suspects_;
  bool faulted_ = false;
};

}  // namespace gpuleak::checks
