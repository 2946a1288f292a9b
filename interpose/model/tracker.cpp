#include "interpose/model/tracker.h"

namespace gpuleak::model {

[[gnu::flatten]] void Tracker::acquire(const Caller& caller, const Acquisition& what) {
  Actor& actor = caller.actor;
  Site& site = usage_.site(actor.account, {caller.stack, what.device, what.resource, what.kept});
  const Key key(what.resource, what.address);
  RangeSet* ranges = ranges_of(what.resource);
  if (ranges != nullptr) ranges->add(what.address, what.bytes);
  Entry entry(*this, key);
  if (entry.live() && what.counted) {
    ++entry.node->slot->references;
    return;
  }
  const ledger::Slot content{{},
                             what.address,
                             what.bytes,
                             caller.time,
                             site.stored.id,
                             0,
                             what.context != nullptr ? what.context->number : 0,
                             actor.thread,
                             what.handle,
                             checkpoint_.load(std::memory_order_relaxed),
                             1,
                             0,
                             0,
                             what.kept,
                             ranges != nullptr};
  install(caller, entry, site, content, what.dies_with_context ? what.context : nullptr);
}

void Tracker::install(const Caller& caller, Entry& entry, Site& site, const ledger::Slot& content, Context* owner) {
  if (entry.live()) {
    // The driver gave the address out again, so it was released where no hook could see.
    const Node& stale = *entry.node;
    if (stale.slot->watched != 0) ipc_.end(stale.key(), stale.site->key.stack, 0, ipc_.now());
    retire(caller, entry.shard, *entry.node, entry.hash);
  }
  if (entry.node != nullptr) {
    entry.shard.exhume(*entry.node, entry.hash);
  } else {
    entry.node = &entry.shard.insert(ledger_, Key(site.key.resource, content.address), site);
  }
  Node& node = *entry.node;
  node.site = &site;
  // Field by field: the prefix belongs to the ledger, and `live` is stored last.
  ledger::Slot& slot = *node.slot;
  slot.address = content.address;
  slot.bytes = content.bytes;
  slot.time = content.time;
  slot.site = content.site;
  slot.name = content.name;
  slot.context = content.context;
  slot.thread = content.thread;
  slot.handle = content.handle;
  slot.checkpoint = content.checkpoint;
  slot.references = content.references;
  slot.blamed = content.blamed;
  slot.kept = content.kept;
  slot.watched = content.watched;
  ledger::publish(slot.live, 1);
  if (owner != nullptr) node.join(owner->members[Shard::number_of(entry.hash)]);
  usage_.change(caller.actor.account, site, {1, static_cast<int64_t>(content.bytes)}, caller.time);
}

void Tracker::retire(const Caller& caller, Shard& shard, Node& node, uint64_t hash) {
  ledger::publish(node.slot->live, 0);
  node.released = caller.stack;
  node.swept = 0;
  node.leave();
  shard.bury(node, hash);
  usage_.change(caller.actor.account, *node.site, {-1, -static_cast<int64_t>(node.slot->bytes)}, caller.time);
}

[[gnu::flatten]] Claim Tracker::claim(const Caller& caller, Key key) {
  Claim claim;
  claim.key = key;
  {
    Entry entry(*this, key);
    if (entry.dead()) {
      claim.suspicion = suspect(caller, *entry.node, Kind::double_release, Kind::release_after_context_destroyed);
    }
    if (!entry.live()) return claim;
    Node& node = *entry.node;
    claim.site = node.site;
    claim.before = *node.slot;
    claim.bound_to_context = !node.alone();
    if (!claim.last_reference()) {
      --node.slot->references;
      return claim;
    }
    retire(caller, entry.shard, node, entry.hash);
  }
  if (claim.before.watched != 0) {
    claim.ipc_time = ipc_.now();
    if (RangeSet* ranges = ranges_of(key.space)) ranges->remove(key.value);
  }
  return claim;
}

void Tracker::settle(const Caller& caller, const Claim& claim, Family family, Result result) {
  if (result.outcome != Outcome::success) return judge_failed_release(caller, claim, family, result);
  if (claim.suspicion) resolve(caller, claim.suspicion, result);
  if (claim.ipc_time != 0) ipc_.end(claim.key, claim.site->key.stack, caller.stack, claim.ipc_time);
}

void Tracker::put_back(const Caller& caller, const Claim& claim, bool blamed) {
  Context* owner = claim.bound_to_context ? contexts_.find_by_number(claim.before.context) : nullptr;
  if (RangeSet* ranges = ranges_of(claim.key.space)) ranges->add(claim.key.value, claim.before.bytes);
  Entry entry(*this, claim.key);
  if (!entry.live()) {
    ledger::Slot content = claim.before;
    content.references = 1;
    content.blamed |= static_cast<uint8_t>(blamed);
    install(caller, entry, *claim.site, content, owner);
  } else if (!claim.last_reference()) {
    ++entry.node->slot->references;
    entry.node->slot->blamed |= static_cast<uint8_t>(blamed);
  }
}

void Tracker::release_if_live(const Caller& caller, Key key) {
  Entry entry(*this, key);
  if (entry.live()) retire(caller, entry.shard, *entry.node, entry.hash);
}

void Tracker::destroy_context(const Caller& caller, uint64_t identity) {
  Context* context = contexts_.close(identity);
  if (context == nullptr) return;
  std::vector<std::pair<Key, SiteKey>> watched;
  for (size_t number = 0; number < kShards; ++number) {
    Shard& shard = shards_[number];
    Link& members = context->members[number];
    const std::lock_guard lock(shard.lock);
    while (!members.alone()) {
      Node& node = *static_cast<Node*>(members.next);
      retire(caller, shard, node, node.key().hash());
      const ledger::Slot& slot = *node.slot;
      if (slot.watched != 0) watched.emplace_back(node.key(), node.site->key);
      // What lies inside a library handle is that handle's leak, or nobody's.
      const bool leaked = slot.blamed == 0 && slot.kept == 0 && slot.handle == 0;
      node.swept = leaked ? incidents_.charge(Kind::leak, subject_of(node), 0, slot.thread, slot.time, 0).incident
                          : kSweptQuietly;
    }
  }
  contexts_.recycle(*context);
  for (const auto& [key, site] : watched) unwatch(key, site, caller.stack, ipc_.now());
}

void Tracker::unwatch(Key key, const SiteKey& site, Id released, uint64_t time) {
  if (RangeSet* ranges = ranges_of(key.space)) return ranges->remove(key.value);
  ipc_.end(key, site.stack, released, time);
}

void Tracker::share(Key key, uint64_t handle, bool exported) {
  const Entry entry(*this, key);
  if (!entry.live()) return;
  entry.node->slot->watched = 1;
  ipc_.begin(subject_of(*entry.node), handle, exported);
}

bool Tracker::amend(Key key, const std::function<void(ledger::Slot&)>& change) {
  const Entry entry(*this, key);
  if (entry.live()) change(*entry.node->slot);
  return entry.live();
}

void Tracker::for_each_live(const std::function<void(const ledger::Slot&, const SiteKey&)>& visit) {
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.lock);
    shard.for_each([&](const Node& node) {
      if (node.live()) visit(*node.slot, node.site->key);
    });
  }
}

RangeSet* Tracker::ranges_of(Resource kind) {
  if (kind == Resource::host_registration) return &registrations_;
  return kind == Resource::vmm_mapping ? &mappings_ : nullptr;
}

Subject Tracker::subject_of(const ledger::Slot& slot, const SiteKey& site) {
  return {site.resource, slot.address, slot.bytes, site.device, site.stack, 0, slot.name};
}

Subject Tracker::subject_of(const Node& node) {
  Subject subject = subject_of(*node.slot, node.site->key);
  if (!node.live()) subject.released = node.released;
  return subject;
}

}  // namespace gpuleak::model
