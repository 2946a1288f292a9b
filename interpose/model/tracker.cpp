#include "interpose/model/tracker.h"

namespace gpuleak::model {
namespace {

bool contains(const ledger::Slot& slot, uint64_t address) { return address - slot.address < slot.bytes; }

}  // namespace

// This and claim inline all that they call, so what they rarely need is marked noinline.
[[gnu::flatten]] void Tracker::acquire(const Caller& caller, const Acquisition& what) {
  Thread& thread = caller.thread;
  Site& site = usage_.site(thread.account, {caller.stack, what.device, what.resource, what.kept});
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
                             thread.test_label,
                             what.context != nullptr ? what.context->number : 0,
                             thread.id,
                             what.handle,
                             checkpoint_.load(std::memory_order_relaxed),
                             1,
                             0,
                             0,
                             what.kept,
                             ranges != nullptr};
  install(caller, entry, site, content, what.dies_with_context ? what.context : nullptr);
}

void Tracker::install(const Caller& caller, Entry& entry, Site& site, const ledger::Slot& content, Context* owner,
                      bool restored) {
  if (entry.live()) {
    // The driver gave the address out again, so it was released where no hook could see.
    const Node& stale = *entry.node;
    if (stale.slot->watched != 0) ipc_.end(stale.key(), stale.site->key.stack, 0, ipc_.now());
    mark_released(caller, entry.shard, *entry.node, entry.hash);
  }
  if (entry.node != nullptr) {
    entry.shard.remove_from_dead(*entry.node, entry.hash);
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
  slot.label = content.label;
  slot.context = content.context;
  slot.thread = content.thread;
  slot.handle = content.handle;
  slot.checkpoint = content.checkpoint;
  slot.references = content.references;
  slot.explained = content.explained;
  slot.kept = content.kept;
  slot.watched = content.watched;
  ledger::publish(slot.live, 1);
  if (indexes_ && is_named_by_work(site.key.resource))
    node.block = blocks_.add(node.block, subject_of(slot, site.key), restored);
  if (owner != nullptr) node.join(owner->members[Shard::number_of(entry.hash)]);
  usage_.change(caller.thread.account, site, {1, static_cast<int64_t>(content.bytes)}, caller.time);
}

void Tracker::mark_released(const Caller& caller, Shard& shard, Node& node, uint64_t hash, bool swept) {
  ledger::publish(node.slot->live, 0);
  node.released = caller.stack;
  node.swept = swept ? kSweptQuietly : 0;
  if (node.block != nullptr) blocks_.release(*node.block, node.key(), caller.stack, swept);
  node.leave();
  shard.add_to_dead(node, hash);
  usage_.change(caller.thread.account, *node.site, {-1, -static_cast<int64_t>(node.slot->bytes)}, caller.time);
}

[[gnu::flatten]] Claim Tracker::claim(const Caller& caller, Key key) {
  Claim claim;
  claim.key = key;
  {
    Entry entry(*this, key);
    if (!entry.live()) {
      claim.was_dead = entry.dead();
      return claim;
    }
    Node& node = *entry.node;
    claim.site = node.site;
    claim.before = *node.slot;
    claim.bound_to_context = !node.alone();
    if (!claim.last_reference()) {
      --node.slot->references;
      return claim;
    }
    claim.block = node.block;
    mark_released(caller, entry.shard, node, entry.hash);
    ledger::publish(node.site->stored->released, caller.stack);
  }
  if (claim.before.watched != 0) {
    claim.ipc_time = ipc_.now();
    if (RangeSet* ranges = ranges_of(key.space)) ranges->remove(key.value);
  }
  return claim;
}

void Tracker::confirm(const Caller& caller, const Claim& claim) {
  if (claim.ipc_time != 0) ipc_.end(claim.key, claim.site->key.stack, caller.stack, claim.ipc_time);
}

void Tracker::put_back(const Caller& caller, const Claim& claim) {
  if (claim.site == nullptr) return;
  Context* owner = claim.bound_to_context ? contexts_.find_by_number(claim.before.context) : nullptr;
  if (RangeSet* ranges = ranges_of(claim.key.space)) ranges->add(claim.key.value, claim.before.bytes);
  Entry entry(*this, claim.key);
  if (!entry.live()) {
    ledger::Slot content = claim.before;
    content.references = 1;
    content.explained = ledger::kNamedByIncident;
    install(caller, entry, *claim.site, content, owner, true);
  } else if (!claim.last_reference()) {
    ++entry.node->slot->references;
    entry.node->slot->explained = ledger::kNamedByIncident;
  }
}

void Tracker::restate(const Caller& caller, Key key, const std::function<void(ledger::Slot&)>& change) {
  Site* site = nullptr;
  ledger::Slot content{};
  {
    Entry entry(*this, key);
    if (!entry.live()) return;
    site = entry.node->site;
    content = *entry.node->slot;
    mark_released(caller, entry.shard, *entry.node, entry.hash);
    entry.shard.forget(*entry.node);
  }
  change(content);
  hold_again(caller, *site, content);
}

void Tracker::release_if_live(const Caller& caller, Key key) {
  Entry entry(*this, key);
  if (!entry.live()) return;
  mark_released(caller, entry.shard, *entry.node, entry.hash);
  // No check asks after a dead tensor, and the next one gets a node that is still in cache.
  if (key.space == Resource::tensor) entry.shard.forget(*entry.node);
}

void Tracker::destroy_context(const Caller& caller, uint64_t identity, const std::function<void(Node&)>& swept) {
  Context* context = contexts_.close(identity);
  if (context == nullptr) return;
  std::vector<std::pair<Key, SiteKey>> watched;
  for (size_t number = 0; number < kShards; ++number) {
    Shard& shard = shards_[number];
    Link& members = context->members[number];
    const std::lock_guard lock(shard.lock);
    while (!members.alone()) {
      Node& node = *static_cast<Node*>(members.next);
      mark_released(caller, shard, node, node.key().hash(), true);
      if (node.slot->watched != 0) watched.emplace_back(node.key(), node.site->key);
      swept(node);
    }
  }
  order_.end_context(context->number);
  contexts_.recycle(*context);
  for (const auto& [key, site] : watched) unwatch(key, site, caller.stack, ipc_.now());
}

void Tracker::sweep(const Caller& caller, Key key, const std::function<void(Node&)>& swept) {
  Entry entry(*this, key);
  if (!entry.live()) return;
  mark_released(caller, entry.shard, *entry.node, entry.hash, true);
  swept(*entry.node);
}

void Tracker::add_to_handles(const Caller& caller, const std::map<uint32_t, uint64_t>& bytes) {
  std::vector<std::pair<Key, uint64_t>> additions;
  for_each_live([&](const ledger::Slot& slot, const SiteKey& site) {
    if (site.resource == Resource::library_handle && bytes.contains(slot.handle))
      additions.emplace_back(Key(site.resource, slot.address), bytes.at(slot.handle));
  });
  for (const auto& addition : additions)
    restate(caller, addition.first, [&](ledger::Slot& slot) { slot.bytes += addition.second; });
}

ledger::Slot& Tracker::hold_again(const Caller& caller, Site& site, const ledger::Slot& content) {
  Entry entry(*this, Key(site.key.resource, content.address));
  install(caller, entry, site, content, nullptr);
  return *entry.node->slot;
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

Tracker::Entry Tracker::find(Key key) { return {*this, key}; }

int16_t Tracker::device_of(Key key) {
  const Entry entry(*this, key);
  return entry.live() ? entry.node->site->key.device : int16_t{-1};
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

std::optional<Key> Tracker::latest_dead_memory_around(uint64_t address) {
  std::optional<Key> latest;
  uint64_t latest_time = 0;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.lock);
    shard.for_each_dead([&](const Node& node) {
      const bool memory = is_pointer(node.resource()) || row_of(node.resource()).maps_other_memory;
      if (!memory || !contains(*node.slot, address) || node.slot->time < latest_time) return;
      latest = node.key();
      latest_time = node.slot->time;
    });
  }
  return latest;
}

bool Tracker::is_base_of_mapped_range(const Subject& mapping) {
  if (mapping.resource != Resource::vmm_mapping) return false;
  uint64_t reserved = 0;
  if (const Entry entry(*this, {Resource::vmm_reservation, mapping.address}); entry.live())
    reserved = entry.node->slot->bytes;
  return mappings_.first_overlap(mapping.address + mapping.bytes, mapping.address + reserved).has_value();
}

CountedFault Tracker::count_fault(const Caller& caller, Kind kind, const Subject& subject, int32_t result) {
  Subject during_test = subject;
  during_test.during = caller.thread.test_label;
  return caller.thread.last_fault =
             incidents_.add(kind, during_test, caller.stack, caller.thread.id, caller.time, result);
}

bool Tracker::count_fault_of_live(const Caller& caller, Kind kind, Key key, int32_t result) {
  const Entry entry(*this, key);
  if (!entry.live()) return false;
  count_fault(caller, kind, subject_of(*entry.node), result);
  entry.node->slot->explained = ledger::kNamedByIncident;
  return true;
}

bool Tracker::amend(Key key, const std::function<void(ledger::Slot&)>& change) {
  const Entry entry(*this, key);
  if (entry.live()) change(*entry.node->slot);
  return entry.live();
}

void Tracker::keep(const Caller& caller, Key key) {
  const Entry entry(*this, key);
  if (!entry.live()) return;
  Node& node = *entry.node;
  node.slot->kept = 1;
  if (node.site->key.kept || !may_back_array(node.site->key.resource)) return;
  Account& account = caller.thread.account;
  SiteKey kept = node.site->key;
  kept.kept = true;
  Site& site = usage_.site(account, kept);
  const auto bytes = static_cast<int64_t>(node.slot->bytes);
  usage_.change(account, *std::exchange(node.site, &site), {-1, -bytes}, caller.time);
  ledger::publish(node.slot->site, site.stored.id);
  usage_.change(account, site, {1, bytes}, caller.time);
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

Subject subject_of(const ledger::Slot& slot, const SiteKey& site) {
  return {site.resource, slot.address, slot.bytes, site.device, site.stack, 0, slot.label};
}

Subject subject_of(const Node& node) {
  Subject subject = subject_of(*node.slot, node.site->key);
  if (!node.live()) subject.released = node.released;
  return subject;
}

}  // namespace gpuleak::model
