// A resource is used or released after its release, or after its context was destroyed.
#pragma once
#include "interpose/checks/order_events.h"

namespace gpuleak::checks {

class DeadResources {
 public:
  [[gnu::always_inline]] bool on(auto& call, const Screening& use) {
    return use.handles.any([&](Key handle) { return call.tracker().may_be_dead(handle); });
  }

  void on(auto& call, const Using& use) {
    use.handles.for_each([&](Key handle) {
      if (!call.tracker().is_dead(handle)) [[likely]]
        return;
      if (const PendingFault fault = count_use(call.tracker(), call.caller(), handle)) use.pending.push_back(fault);
    });
  }

  [[gnu::always_inline]] void on(auto& call, const Releasing& release) {
    if (release.claim.was_dead) [[unlikely]]
      release.pending = count_release(call.tracker(), call.caller(), release.claim.key);
  }

  void on(auto& call, const ReleasedMemoryNamed& named) {
    if (named.subject.use.work.doubt == Doubt::unlearned) return;
    named.pending.push_back(count_named(call.tracker(), call.caller(), named));
  }

  void on(auto& call, const Answered& answer) { settle(call.tracker(), call.caller(), answer.pending, answer.result); }

  bool on(auto& call, const SurplusPrimaryRelease& release) {
    if (release.result.outcome != Outcome::no_context || !release.last_released) return false;
    const PendingFault fault = count_release(call.tracker(), call.caller(), *release.last_released);
    settle(call.tracker(), call.caller(), fault, release.result);
    return static_cast<bool>(fault);
  }

  bool on(auto& call, const AddressRefused& refusal) {
    const std::optional<Key> dead = call.tracker().latest_dead_memory_around(refusal.address);
    if (!dead || call.tracker().live_memory_around(refusal.address)) return false;
    settle(call.tracker(), call.caller(), count_use(call.tracker(), call.caller(), *dead), refusal.result);
    return true;
  }

  // Another thread destroyed the context that is still current here.
  bool on(auto& call, const CallFailed& failure) {
    const Key context(Resource::context, failure.current_context);
    if (context.value == 0 || !call.tracker().is_dead(context)) return false;
    settle(call.tracker(), call.caller(), count_use(call.tracker(), call.caller(), context), failure.result);
    return true;
  }

 private:
  static PendingFault count_use(model::Tracker& tracker, const model::Caller& caller, Key key) {
    const Kind if_swept = Kind::use_after_context_destroyed;
    return count(tracker, caller, key, key.space == Resource::context ? if_swept : Kind::use_after_release, if_swept);
  }

  static PendingFault count_release(model::Tracker& tracker, const model::Caller& caller, Key key) {
    return count(tracker, caller, key, Kind::double_release, Kind::release_after_context_destroyed);
  }

  // Its owner still knew of it: the fault is the order, not a leak.
  static model::CountedFault withdraw_leak(model::Tracker& tracker, model::Node& dead) {
    if (dead.swept <= model::kSweptQuietly) return {};
    const model::CountedFault leak{std::exchange(dead.swept, model::kSweptQuietly), dead.slot->bytes};
    tracker.incidents().withdraw(leak);
    return leak;
  }

  static PendingFault count_named(model::Tracker& tracker, const model::Caller& caller,
                                  const ReleasedMemoryNamed& named) {
    const Kind kind = named.swept ? Kind::use_after_context_destroyed : Kind::use_after_release;
    PendingFault fault{.counted = tracker.count_fault(caller, kind, named.subject, ledger::kNoResult),
                       .key = {named.subject.resource, named.subject.address}};
    if (const model::Tracker::Entry entry = tracker.find(fault.key); named.swept && entry.dead())
      fault.replaced_leak = withdraw_leak(tracker, *entry.node);
    return fault;
  }

  // Empty unless the resource is dead.
  [[gnu::noinline]] static PendingFault count(model::Tracker& tracker, const model::Caller& caller, Key key,
                                              Kind if_released, Kind if_swept) {
    PendingFault fault{.key = key};
    int16_t swept_from = -1;
    {
      const model::Tracker::Entry entry = tracker.find(key);
      if (!entry.dead()) return {};
      model::Node& dead = *entry.node;
      fault.counted =
          tracker.count_fault(caller, dead.swept != 0 ? if_swept : if_released, subject_of(dead), ledger::kNoResult);
      if (dead.swept != 0) swept_from = dead.site->key.device;
      fault.replaced_leak = withdraw_leak(tracker, dead);
    }
    // The driver may accept a swept handle by luck. It cannot be a new one that no hook saw if no context is alive, or
    // if it is a graph's exec, which libraries have no private way to make.
    if (swept_from < 0 || !model::is_checked_on_use(key.space)) return fault;
    fault.certain = key.space == Resource::graph_exec;
    if (!fault.certain && tracker.contexts().none_live()) fault.certain_if_inactive = swept_from;
    return fault;
  }

  [[gnu::noinline]] static void settle(model::Tracker& tracker, const model::Caller& caller, const PendingFault& fault,
                                       Result result) {
    if (!fault) return;
    const bool refused = result.outcome == Outcome::bad_argument || result.outcome == Outcome::no_context;
    // After shutdown the driver answers without looking, and the resource was dead before that.
    if (refused || result.is_untimely() || fault.certain)
      return tracker.incidents().set_result(fault.counted, result.code);
    tracker.incidents().withdraw(fault.counted);
    tracker.incidents().restore(fault.replaced_leak);
    caller.thread.last_fault = {};
    const model::Tracker::Entry entry = tracker.find(fault.key);
    if (!entry.dead()) return;
    if (fault.replaced_leak) entry.node->swept = fault.replaced_leak.incident;
    if (result.outcome == Outcome::success) entry.shard.forget(*entry.node);
  }
};

}  // namespace gpuleak::checks
