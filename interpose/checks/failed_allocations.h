// An allocation fails for want of memory: who held what at that moment, and whether a retry then succeeded.
#pragma once
#include <map>

#include "interpose/checks/events.h"

namespace gpuleak::checks {

class FailedAllocations {
 public:
  struct PerThread {
    ledger::OutOfMemory* failure = nullptr;  // of its latest allocation, if that failed
    uint64_t in_a_row = 0;
    bool on_host = false;
  };

  void on(auto& call, const AllocationFailed& event) {
    ledger::OutOfMemory* failure = record(call.tracker(), call.caller(), event);
    PerThread& latest = call.per_thread();
    latest = {failure, latest.failure == failure ? latest.in_a_row + 1 : 1, is_on_host(event.resource, event.device)};
  }

  [[gnu::always_inline]] void on(auto& call, const Acquired& acquired) {
    PerThread& latest = call.per_thread();
    if (latest.failure != nullptr) [[unlikely]]
      note_retry(latest, acquired.what);
  }

 private:
  static bool is_on_host(Resource kind, int16_t device) { return row_of(kind).takes_host_memory || device == kOnHost; }

  ledger::OutOfMemory* record(model::Tracker& tracker, const model::Caller& caller, const AllocationFailed& event) {
    const std::lock_guard lock(mutex_);
    ledger::OutOfMemory*& failure = records_[{caller.stack, event.device}];
    if (failure == nullptr) failure = tracker.ledger().append(ledger::OutOfMemory{}).record;
    failure->stack = caller.stack;
    failure->thread = caller.thread.id;
    failure->time = caller.time;
    failure->at = tracker.usage().progress().total(caller.thread.account.progress);
    failure->resource = event.resource;
    failure->device = event.device;
    failure->request = event.request;
    failure->gpu_free = event.gpu_free;
    failure->gpu_total = event.gpu_total;
    failure->driver_pool = event.driver_pool;
    failure->tensor_pool = event.tensor_pool;
    tracker.usage().describe_holders(*failure);
    ledger::publish(failure->count, failure->count + 1);
    return failure;
  }

  [[gnu::noinline]] void note_retry(PerThread& latest, const model::Acquisition& what) {
    if (what.bytes == 0 || row_of(what.resource).only_address_space) return;
    if (is_on_host(what.resource, what.device) != latest.on_host) return;
    ledger::OutOfMemory& failure = *std::exchange(latest.failure, nullptr);
    const std::lock_guard lock(mutex_);
    // Some allocators ask for a little less each time.
    if (what.bytes >= failure.request / 2) failure.recovered += latest.in_a_row;
  }

  std::mutex mutex_;
  std::map<std::pair<ledger::Id, int16_t>, ledger::OutOfMemory*> records_;
};

}  // namespace gpuleak::checks
