#include "interpose/model/failed_allocations.h"

#include <utility>

namespace gpuleak::model {

void FailedAllocations::refused(const Caller& caller, const Refusal& refusal) {
  const std::lock_guard lock(mutex_);
  ledger::OutOfMemory*& failure = records_[{caller.stack, refusal.device}];
  if (failure == nullptr) failure = ledger_.append(ledger::OutOfMemory{}).record;
  failure->stack = caller.stack;
  failure->thread = caller.actor.thread;
  failure->time = caller.time;
  failure->resource = refusal.resource;
  failure->device = refusal.device;
  failure->request = refusal.request;
  failure->gpu_free = refusal.gpu_free;
  failure->gpu_total = refusal.gpu_total;
  failure->driver_pool = refusal.driver_pool;
  failure->tensor_pool = refusal.tensor_pool;
  usage_.describe_holders(*failure);
  ledger::publish(failure->count, failure->count + 1);
  Actor& actor = caller.actor;
  actor.refusals = actor.refused == failure ? actor.refusals + 1 : 1;
  actor.refused = failure;
}

void FailedAllocations::judge_retry(Actor& actor, Resource resource, uint64_t bytes) {
  const auto on_host = [](Resource kind) {
    return kind == Resource::pinned_memory || kind == Resource::host_registration;
  };
  const std::lock_guard lock(mutex_);
  if (resource == Resource::vmm_reservation || on_host(resource) != on_host(actor.refused->resource)) return;
  ledger::OutOfMemory& failure = *std::exchange(actor.refused, nullptr);
  // Some allocators ask for a little less each time.
  if (bytes >= failure.request / 2) failure.recovered += actor.refusals;
}

}  // namespace gpuleak::model
