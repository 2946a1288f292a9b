// A pool took a piece back and handed its memory out again, and the new owner's work is not ordered after the old's.
// Judging the reuse needs no word from the pool about streams: whatever it waited for has been seen.
#pragma once
#include "interpose/checks/order_events.h"

namespace gpuleak::checks {

struct ReusedInFlight {
  void on(auto& call, const PieceReused& reuse) {
    model::Order& order = call.tracker().order();
    const model::FormerUse* worst = nullptr;
    for (const model::FormerUse& use : reuse.former_uses) {
      const bool is_surer = worst == nullptr || use.access.work.doubt < worst->access.work.doubt;
      if (is_surer && !order.is_ordered(use.access.moment, &reuse.queue)) worst = &use;
    }
    if (worst == nullptr) return;
    model::Subject subject = worst->piece;
    subject.use = {.work = worst->access.work,
                   .stream = order.stream_at(worst->access.moment),
                   .releasing = reuse.queue.facts().stream,
                   .finished = reuse.stream_is_idle(worst->access.moment)};
    if (reuse.doubt != Doubt::none && subject.use.work.doubt <= Doubt::in_struct)
      subject.use.work.doubt = Doubt::reuse_in_struct;
    // The release is the line to change.
    model::Caller release = call.caller();
    release.stack = std::exchange(subject.released, 0);
    call.tracker().count_fault(release, Kind::freed_in_flight, subject, ledger::kNoResult);
  }
};

}  // namespace gpuleak::checks
