#include "interpose/hooks/driver_call.h"

#include "interpose/adapters/pool_usage.h"

namespace gpuleak::hooks {

void DriverCall::suspect(Key dead) {
  const model::Suspicion suspicion = tracker().suspect_use(caller(), dead);
  if (suspicion) weigh(suspicions_.emplace_back(suspicion));
}

// The driver may accept a swept handle by luck. It cannot be a new one that no hook saw if no context is alive, or if
// it is a graph's exec, which libraries have no private way to make.
void DriverCall::weigh(model::Suspicion& suspicion) {
  suspicion.certain = forgive_first_attempt(suspicion.key.value, false);
  if (suspicion.swept_from < 0 || !model::is_checked_on_use(suspicion.key.space)) return;
  suspicion.certain |= suspicion.key.space == Resource::graph_exec ||
                       (tracker().contexts().none_live() && !primary_context_is_active(suspicion.swept_from));
}

bool DriverCall::forgive_first_attempt(uint64_t argument, bool is_live) {
  recorder::Retry& retry = state().retry;
  if (retry.call != &row || retry.argument != argument || retry.was_live != is_live) return false;
  tracker().drop(retry.charge);
  return std::exchange(retry, {}).certain;
}

void DriverCall::resolve_suspects(Result result) {
  for (const model::Suspicion& suspicion : suspicions_) tracker().resolve(caller(), suspicion, result);
  if (has_suspects() && result.outcome == Outcome::no_context) {
    const model::Suspicion& first = suspicions_.front();
    state().retry = {&row, first.key.value, false, first.charge, first.certain};
  }
}

void DriverCall::judge_failure(Result result, Resource subject) {
  if (has_suspects()) return;
  if (is_untimely(result)) {
    const bool names_a_handle = handles.size() != 0 && handles[0].space != Resource::context;
    if (names_a_handle) subject = handles[0].space;
    return tracker().refused_as_untimely(caller(), names_a_handle ? handles[0] : Key(subject, 0), subject, result);
  }
  // Another thread destroyed the context that is still current here.
  const Key current(Resource::context, result.code == kContextDestroyed ? bits_of(current_context_handle()) : 0);
  if (current.value != 0 && tracker().is_dead(current)) {
    tracker().resolve(caller(), tracker().suspect_use(caller(), current), result);
  }
}

void DriverCall::acquire(model::Acquisition what) {
  if (what.address == 0) return;  // what a request for no bytes gives
  const bool is_plumbing = what.resource == Resource::module || what.resource == Resource::context;
  if (what.resource != Resource::context) what.context = current_context(*this);
  if (what.device < 0 && what.context != nullptr) what.device = what.context->device;
  if (is_numbered_by_device(what.resource)) what.address = object_address(what.address, what.device);
  what.counted |= what.resource == Resource::vmm_allocation;
  what.kept = recorder::this_thread.keep_depth > 0;
  what.handle = is_plumbing ? 0 : recorder::this_thread.library_handle;
  tracker().acquire(caller(), what);
  if (!is_plumbing) recorder().devices.mark_used(what.device);
  recorder().failed_allocations.succeeded(state().actor, what.resource, what.bytes);
}

void DriverCall::claim(Key key, model::Claim& claim) {
  if (is_numbered_by_device(key.space)) key.value = object_address(key.value, current_device());
  new (&claim) model::Claim(tracker().claim(caller(), key));  // in place: a copy would stall on the fresh stores
  if (claim.suspicion) return weigh(claim.suspicion);
  if (state().retry.call == &row) forgive_first_attempt(key.value, claim.site != nullptr);
}

void DriverCall::settle(const model::Claim& claim, model::Family family, Result result) {
  model::Charge& charge = state().actor.last_charge = claim.suspicion.charge;
  tracker().settle(caller(), claim, family, result);
  if (result.outcome == Outcome::success || !charge) return;
  // A free in a dead stream fails because of that stream, which has its own finding.
  if (!claim.suspicion && (excused || has_suspects())) return tracker().drop(charge);
  if (result.outcome != Outcome::no_context) return;
  state().retry = {&row, claim.key.value, claim.site != nullptr, charge, claim.suspicion.certain};
}

void DriverCall::ran_out_of_memory(Resource resource, uint64_t request, int16_t device) {
  model::Refusal refusal{resource, device >= 0 ? device : current_device(), request, 0, 0, {}, {}};
  describe_pressure(refusal);
  refusal.tensor_pool = adapters::pool_usage.get(refusal.device);
  recorder().failed_allocations.refused(caller(), refusal);
}

int16_t DriverCall::current_device() {
  // After a reset no context is current, but the thread's GPU is the same.
  const model::Context* latest = state().context;
  const model::Context* context = current_context(*this);
  if (context == nullptr) context = latest;
  return context != nullptr ? context->device : int16_t{-1};
}

}  // namespace gpuleak::hooks
