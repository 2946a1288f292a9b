// The ordering rules: which fault a call is, given what the tracker knows and what the driver answered.
#include "interpose/model/tracker.h"

namespace gpuleak::model {
namespace {

bool untimely(Result result) { return result.outcome == Outcome::shut_down || result.outcome == Outcome::after_fork; }

Kind untimely_kind(Result result) {
  return result.outcome == Outcome::shut_down ? Kind::call_after_shutdown : Kind::use_after_fork;
}

bool contains(const ledger::Slot& slot, uint64_t address) { return address - slot.address < slot.bytes; }

// Spaces whose keys are addresses in this process, so that equal values are the same object.
constexpr std::array kAddressSpaces = {
    Resource::device_memory, Resource::vmm_mapping, Resource::vmm_reservation, Resource::host_registration,
    Resource::stream,        Resource::event,       Resource::graph,           Resource::graph_exec,
    Resource::array,         Resource::memory_pool, Resource::module,          Resource::vmm_allocation,
};

}  // namespace

Charge Tracker::charge(const Caller& caller, Kind kind, const Subject& subject, int32_t result) {
  return caller.actor.last_charge =
             incidents_.charge(kind, subject, caller.stack, caller.actor.thread, caller.time, result);
}

bool Tracker::charge_live(const Caller& caller, Key key, Kind kind, int32_t result) {
  const Entry entry(*this, key);
  if (!entry.live()) return false;
  charge(caller, kind, subject_of(*entry.node), result);
  entry.node->slot->blamed = 1;
  return true;
}

bool Tracker::confirm_dead(Key key) { return Entry(*this, key).dead(); }

Suspicion Tracker::suspect(const Caller& caller, Node& dead, Kind if_released, Kind if_swept) {
  Suspicion suspicion{
      charge(caller, dead.swept != 0 ? if_swept : if_released, subject_of(dead), ledger::kNoResult), {}, dead.key()};
  if (dead.swept != 0) suspicion.swept_from = dead.site->key.device;
  if (dead.swept > kSweptQuietly) {
    // Its owner still knew of it: the fault is the order, not a leak.
    suspicion.spared_leak = {std::exchange(dead.swept, kSweptQuietly), dead.slot->bytes};
    incidents_.drop(suspicion.spared_leak);
  }
  return suspicion;
}

Suspicion Tracker::suspect_use(const Caller& caller, Key key) {
  const Entry entry(*this, key);
  if (!entry.dead()) return {};
  const Kind if_released = key.space == Resource::context ? Kind::use_after_context_destroyed : Kind::use_after_release;
  return suspect(caller, *entry.node, if_released, Kind::use_after_context_destroyed);
}

void Tracker::acquit(const Suspicion& suspicion, bool forget) {
  incidents_.drop(suspicion.charge);
  incidents_.reinstate(suspicion.spared_leak);
  const Entry entry(*this, suspicion.key);
  if (!entry.dead()) return;
  if (suspicion.spared_leak) entry.node->swept = suspicion.spared_leak.incident;
  if (forget) entry.shard.forget(*entry.node);
}

void Tracker::resolve(const Caller& caller, const Suspicion& suspicion, Result result) {
  if (!suspicion) return;
  // After shutdown the driver answers without looking, and the resource was dead before that.
  const bool refused = result.outcome == Outcome::bad_argument || result.outcome == Outcome::no_context;
  if (refused || untimely(result) || suspicion.certain) {
    return incidents_.set_result(suspicion.charge, result.code);
  }
  acquit(suspicion, result.outcome == Outcome::success);
  caller.actor.last_charge = {};
}

void Tracker::judge_failed_release(const Caller& caller, const Claim& claim, Family family, Result result) {
  if (claim.suspicion) return resolve(caller, claim.suspicion, result);
  if (claim.site == nullptr) return judge_unknown_release(caller, claim.key, family, result);
  const SiteKey& site = claim.site->key;
  const Kind refusal = family.accepts(site.resource) ? Kind::failed_release : Kind::mismatched_release;
  charge(caller, untimely(result) ? untimely_kind(result) : refusal, subject_of(claim.before, site), result.code);
  put_back(caller, claim, true);
}

void Tracker::judge_unknown_release(const Caller& caller, Key key, Family family, Result result) {
  if (untimely(result)) {
    charge(caller, untimely_kind(result), {family.usual, key.value}, result.code);
    return;
  }
  if (result.outcome != Outcome::bad_argument) return;
  for (const Resource space : kAddressSpaces) {
    if (charge_live(caller, Key(space, key.value), Kind::mismatched_release, result.code)) return;
  }
  const std::optional<Key> around = live_memory_around(key.value);
  if (around && charge_live(caller, *around, Kind::invalid_release, result.code)) return;
  charge(caller, Kind::invalid_release, {family.usual, key.value}, result.code);
}

std::optional<Key> Tracker::live_memory_around(uint64_t address) {
  if (const auto range = registrations_.first_overlap(address, address + 1))
    return Key(Resource::host_registration, range->start);
  if (const auto range = mappings_.first_overlap(address, address + 1)) return Key(Resource::vmm_mapping, range->start);
  std::optional<Key> found;
  for_each_live([&](const ledger::Slot& slot, const SiteKey& site) {
    if (is_pointer(site.resource) && contains(slot, address)) found = Key(site.resource, slot.address);
  });
  return found;
}

void Tracker::refused_as_untimely(const Caller& caller, Key key, Resource kind, Result result) {
  if (charge_live(caller, key, untimely_kind(result), result.code)) return;
  charge(caller, untimely_kind(result), {kind, key.value}, result.code);
}

bool Tracker::refused_address(const Caller& caller, uint64_t address, Result result) {
  std::optional<Key> latest;
  uint64_t latest_time = 0;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.lock);
    shard.for_each_dead([&](const Node& node) {
      const bool memory = is_pointer(node.resource()) || node.resource() == Resource::vmm_mapping;
      if (!memory || !contains(*node.slot, address) || node.slot->time < latest_time) return;
      latest = node.key();
      latest_time = node.slot->time;
    });
  }
  if (!latest || live_memory_around(address)) return false;
  resolve(caller, suspect_use(caller, *latest), result);
  return true;
}

std::optional<uint64_t> Tracker::registered_within(uint64_t start, uint64_t end) {
  while (const auto range = registrations_.first_overlap(start, end)) {
    const Entry entry(*this, Key(Resource::host_registration, range->start));
    if (entry.live() && entry.node->slot->blamed == 0) return range->start;
    start = range->end;
  }
  return std::nullopt;
}

void Tracker::unmapped_while_registered(const Caller& caller, uint64_t registration) {
  charge_live(caller, Key(Resource::host_registration, registration), Kind::freed_while_registered, 0);
}

}  // namespace gpuleak::model
