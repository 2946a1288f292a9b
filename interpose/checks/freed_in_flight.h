// A release that does not wait is not ordered after the resource's allocation, or after a use of it.
#pragma once
#include "interpose/checks/order_events.h"

namespace gpuleak::checks {

class FreedInFlight {
 public:
  [[gnu::always_inline]] void on(auto& call, const ReleasingAtOnce& release) {
    model::Order& order = call.tracker().order();
    model::Block& block = *release.claim.block;
    const model::Moment now = release.queue != nullptr ? order.submit(*release.queue) : 0;
    // Even work that is queued later may come before it, until it is known to have run.
    if (release.queue != nullptr && order.is_blind(*release.queue))
      return block.note(order, {now, model::make_work(WorkKind::none)});
    if (!block.has_access_beside(now)) return;
    const std::optional<model::Access> unordered = block.find_access([&](model::Access access) {
      // The host may free what was only allocated, and never used.
      if (release.queue == nullptr && access.work.kind == WorkKind::allocation) return false;
      return access.work.kind != WorkKind::none && !order.is_ordered(access.moment, release.queue);
    });
    if (unordered) release.fault = count(call.tracker(), call.caller(), release, *unordered);
  }

  // A handle may be another's from now on.
  [[gnu::always_inline]] void on(auto& call, const Releasing& release) {
    if (release.claim.site != nullptr) forget(call.tracker().order(), release.claim.key);
  }
  void on(auto& call, const Swept& swept) { forget(call.tracker().order(), swept.node.key()); }

 private:
  [[gnu::always_inline]] static void forget(model::Order& order, Key handle) {
    if (handle.space == Resource::stream) order.close(handle.value);
    if (handle.space == Resource::event || handle.space == Resource::graph_exec) order.forget_event(handle.value);
  }

  [[gnu::noinline]] static model::CountedFault count(model::Tracker& tracker, const model::Caller& caller,
                                                     const ReleasingAtOnce& release, model::Access access) {
    model::Subject subject = subject_of(release.claim.before, release.claim.site->key);
    subject.use = {.work = access.work, .stream = tracker.order().stream_at(access.moment)};
    if (release.queue != nullptr) subject.use.releasing = release.queue->facts().stream;
    if (access.work.kind == WorkKind::kernel && tracker.is_base_of_mapped_range(subject))
      subject.use.work.doubt = Doubt::range_base;
    // An allocation takes no time, so it is always done by luck.
    if (access.work.kind != WorkKind::allocation) subject.use.finished = release.stream_is_idle(access.moment) ? 1 : 0;
    return tracker.count_fault(caller, Kind::freed_in_flight, subject, ledger::kNoResult);
  }
};

}  // namespace gpuleak::checks
