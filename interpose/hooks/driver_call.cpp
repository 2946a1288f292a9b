#include "interpose/hooks/driver_call.h"

#include "interpose/adapters/pytorch.h"
#include "interpose/hooks/work_call.h"

namespace gpuleak::hooks {

void DriverCall::begin_use(const checks::UsedHandles& handles) {
  tell(checks::Using{handles, pending_});
  for (checks::PendingFault& fault : pending_) decide_certainty(fault);
}

[[gnu::noinline]] void DriverCall::decide_certainty(checks::PendingFault& fault) {
  fault.certain |= withdraw_first_attempt(fault.key.value, false);
  fault.certain |= fault.certain_if_inactive >= 0 && !primary_context_is_active(fault.certain_if_inactive);
}

bool DriverCall::withdraw_first_attempt(uint64_t argument, bool is_live) {
  recorder::Retry& retry = state().retry;
  if (retry.call != &row || retry.argument != argument || retry.was_live != is_live) return false;
  tracker().incidents().withdraw(retry.fault);
  return std::exchange(retry, {}).certain;
}

void DriverCall::answer_pending_faults(Result result) {
  for (const checks::PendingFault& fault : pending_) tell(checks::Answered{fault, result});
  if (has_pending_faults() && result.outcome == Outcome::no_context) {
    const checks::PendingFault& first = pending_.front();
    state().retry = {&row, first.key.value, false, first.counted, first.certain};
  }
}

void DriverCall::tell_of_failure(const checks::UsedHandles& handles, Result result) {
  if (has_pending_faults()) return;
  const std::optional<Key> first = handles.first();
  const bool names_a_handle = first && first->space != Resource::context;
  ask(checks::CallFailed{.resource = names_a_handle ? first->space : row.resource,
                         .handle = names_a_handle ? first->value : 0,
                         .result = result,
                         .current_context = result.code == kContextDestroyed ? bits_of(current_context_handle()) : 0});
}

void DriverCall::acquire(model::Acquisition&& what) {
  if (what.address == 0) return;  // what a request for no bytes gives
  const bool is_plumbing = model::is_plumbing(what.resource);
  if (what.context == nullptr && what.resource != Resource::context) what.context = current_context(*this);
  if (what.device >= 0) note_device(*this, what.device, 0);
  if (what.context != nullptr) {
    if (what.resource != Resource::stream) what.context = &what.context->owner();
    if (what.device == -1) what.device = what.context->device;
    if (model::is_numbered_by_context(what.resource))
      what.address = object_address(what.address, what.context->numbering);
  }
  what.counted |= model::is_counted(what.resource);
  what.kept = recorder::this_thread.keep_depth > 0;
  what.handle = is_plumbing ? 0 : recorder::this_thread.library_handle;
  count_pause();
  checks::acquire(*this, what);
  if (!is_plumbing) recorder().devices.mark_used(what.device);
}

void DriverCall::begin_release(Key key, checks::Release& release) {
  if (model::is_numbered_by_context(key.space)) {
    if (const model::Context* context = current_or_latest_context())
      key.value = object_address(key.value, context->numbering);
  }
  checks::begin_release(*this, key, release);
  if (release.pending) return decide_certainty(release.pending);
  if (state().retry.call == &row) withdraw_first_attempt(key.value, release.claim.site != nullptr);
  if (release.claim.last_reference() && tracker().follows_order()) order_release(release);
}

void DriverCall::order_release(checks::Release& release) {
  if (!release_stream && model::release_waits(release.claim.site->key.resource)) {
    release.waits_for_work = tracker().order().any_busy();
    return tell(checks::Waiting{});
  }
  if (release.claim.block == nullptr) return;
  WorkCall work(row);
  model::Queue* queue = release_stream ? work.queue_of(*release_stream) : nullptr;
  if (release_stream && queue == nullptr) return;
  const auto stream_is_idle = [&](model::Moment moment) { return work.stream_is_idle(moment); };
  tell(checks::ReleasingAtOnce{release.claim, queue, stream_is_idle, release.in_flight});
}

void DriverCall::end_release(const checks::Release& release, model::Family family, Result result) {
  model::CountedFault& fault = state().thread.last_fault = release.pending.counted;
  checks::end_release(*this, release, family, result);
  if (result.outcome == Outcome::success || !fault) return;
  // A free in a dead stream fails because of that stream, which has its own finding.
  if (!release.pending && (failure_is_ignored || has_pending_faults())) return tracker().incidents().withdraw(fault);
  if (result.outcome != Outcome::no_context) return;
  state().retry = {&row, release.claim.key.value, release.claim.site != nullptr, fault, release.pending.certain};
}

void DriverCall::ran_out_of_memory(Resource resource, uint64_t request, int16_t device) {
  checks::AllocationFailed failure{resource, device != -1 ? device : current_device(), request};
  describe_pressure(failure);
  adapters::lend_backward_frames(*this);
  failure.tensor_pool = recorder().reserves.latest(PoolKind::pytorch, failure.device);
  tell(failure);
}

// After a reset no context is current, but the thread's GPU is the same.
const model::Context* DriverCall::current_or_latest_context() {
  const model::Context* latest = state().context;
  const model::Context* context = current_context(*this);
  return context != nullptr ? context : latest;
}

int16_t DriverCall::current_device() {
  const model::Context* context = current_or_latest_context();
  return context != nullptr ? context->device : int16_t{-1};
}

void DriverCall::use_device(int16_t device) {
  if (device >= 0) note_device(*this, device, 0);
  recorder().devices.mark_used(device);
}

}  // namespace gpuleak::hooks
