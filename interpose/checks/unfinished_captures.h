// A capture is never ended. It is counted as it begins, so that no way of leaving the process can hide it.
#pragma once
#include "interpose/checks/order_events.h"

namespace gpuleak::checks {

class UnfinishedCaptures {
 public:
  void on(auto& call, const CaptureBegan& capture) {
    model::Tracker& tracker = call.tracker();
    const model::Caller caller = call.caller();
    Open open{.stream = capture.handle, .stack = caller.stack};
    model::Subject subject{Resource::stream, capture.handle};
    if (const model::Tracker::Entry entry = tracker.find({Resource::stream, capture.handle}); entry.live()) {
      subject = subject_of(*entry.node);
      open.was_explained = std::exchange(entry.node->slot->explained, ledger::kNamedByIncident);
    }
    open.fault = tracker.count_fault(caller, Kind::unfinished_capture, subject, 0);
    const std::lock_guard lock(mutex_);
    open_[capture.key] = open;
  }

  void on(auto& call, const CaptureEnding& capture) {
    std::unique_lock lock(mutex_);
    const auto entry = open_.extract(capture.key);
    lock.unlock();
    if (entry.empty()) return;
    const Open& open = entry.mapped();
    call.tracker().incidents().withdraw(open.fault);
    call.tracker().amend({Resource::stream, open.stream},
                         [&](ledger::Slot& slot) { slot.explained = open.was_explained; });
  }

  void on(auto& call, const Refused& refusal) {
    if (refusal.result.outcome != Outcome::during_capture) return;
    const std::lock_guard lock(mutex_);
    for (const auto& [key, open] : open_) call.tracker().incidents().set_result(open.fault, refusal.result.code);
  }

  bool on(auto& call, const ReleaseFailed& failure) {
    if (failure.result.outcome != Outcome::during_capture || failure.claim.site == nullptr) return false;
    model::Subject subject = subject_of(failure.claim.before, failure.claim.site->key);
    if (const std::lock_guard lock(mutex_); !open_.empty()) subject.capture = open_.begin()->second.stack;
    call.tracker().count_fault(call.caller(), Kind::failed_release, subject, failure.result.code);
    return true;
  }

 private:
  struct Open {
    uint64_t stream = 0;
    ledger::Id stack = 0;
    model::CountedFault fault{};
    uint8_t was_explained = 0;
  };

  std::mutex mutex_;
  std::map<uint64_t, Open> open_;
};

}  // namespace gpuleak::checks
