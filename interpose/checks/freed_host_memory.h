// Host memory goes back to the system or the heap while CUDA still knows it, or a graph names it.
#pragma once
#include "interpose/checks/order_events.h"

namespace gpuleak::checks {

class FreedHostMemory {
 public:
  // These two take no stack, so they serve to screen the calls of free.
  static bool is_cudas(model::Tracker& tracker, uint64_t address) {
    const model::Tracker::Entry entry = tracker.find({Resource::pinned_memory, address});
    return entry.live() && model::is_addressable_on_host(entry.node->resource());
  }
  static bool is_in_use(model::Tracker& tracker, const HeapBlockFreed& freed) {
    return tracker.registrations().first_overlap(freed.start, freed.start + freed.bytes + 1) ||
           tracker.heap_operands().any_inside(freed.start, freed.bytes);
  }

  void on(auto& call, const HostMemoryUnmapped& unmapped) {
    count_registrations(call, unmapped.start, unmapped.end, [](const auto& /*range*/) { return true; });
  }

  void on(auto& call, const HeapBlockFreed& freed) {
    model::Tracker& tracker = call.tracker();
    const Key as_pointer(Resource::pinned_memory, freed.start);
    if (is_cudas(tracker, freed.start)) {
      tracker.count_fault_of_live(call.caller(), Kind::mismatched_release, as_pointer, ledger::kNoResult);
      return;
    }
    // One that was rounded to whole pages reaches into its neighbours, which are free to go.
    count_registrations(call, freed.start, freed.start + freed.bytes + 1, [&](const auto& range) {
      return model::lies_in_block(range.start, range.end, freed.start, freed.bytes);
    });
    if (tracker.heap_operands().any_inside(freed.start, freed.bytes))
      tracker.heap_operands().free(freed.start, freed.bytes, call.caller().stack);
  }

 private:
  static void count_registrations(auto& call, uint64_t start, uint64_t end, const auto& is_meant) {
    model::Tracker& tracker = call.tracker();
    while (const auto range = tracker.registrations().first_overlap(start, end)) {
      start = range->end;
      const Key key(Resource::host_registration, range->start);
      if (is_meant(*range) && is_unexplained(tracker, key))
        tracker.count_fault_of_live(call.caller(), Kind::freed_while_registered, key, 0);
    }
  }

  static bool is_unexplained(model::Tracker& tracker, Key key) {
    const model::Tracker::Entry entry = tracker.find(key);
    return entry.live() && entry.node->slot->explained == 0;
  }
};

}  // namespace gpuleak::checks
