// Who holds what, what was released lately, and the faults that checks have counted. Safe to call from any thread.
#pragma once
#include <functional>
#include <map>
#include <optional>

#include "interpose/model/blocks.h"
#include "interpose/model/contexts.h"
#include "interpose/model/heap_operands.h"
#include "interpose/model/ipc_log.h"
#include "interpose/model/range_set.h"
#include "interpose/model/thread.h"

namespace gpuleak::model {

constexpr uint32_t kFirstCheckpoint = 1;

struct Acquisition {
  Resource resource;
  uint64_t address;
  uint64_t bytes = 0;
  Context* context = nullptr;
  int16_t device = -1;
  bool dies_with_context = false;
  bool counted = false;  // acquiring it again adds a reference
  bool kept = false;
  uint32_t handle = 0;  // as Slot::handle
};

// A release that is under way. The resource counts as released already, since another thread can be given its address
// before the call returns.
struct Claim {
  Key key{Resource::unknown, 0};
  Site* site = nullptr;    // null if nothing live had this key
  ledger::Slot before;     // only with a site
  Block* block = nullptr;  // only with the last reference
  bool bound_to_context = false;
  bool was_dead = false;
  uint64_t ipc_time = 0;

  // NOLINTNEXTLINE: zeroing `before` would be a twentieth of a release's cost
  Claim() {}
  bool last_reference() const { return site != nullptr && before.references <= 1; }
};

Subject subject_of(const Node& node);
Subject subject_of(const ledger::Slot& slot, const SiteKey& site);

class Tracker {
 public:
  // A shard, locked, and the node that has the key, if any.
  struct Entry {
    Entry(Tracker& tracker, Key key)
        : hash(key.hash()),
          shard(tracker.shards_[Shard::number_of(hash)]),
          lock(shard.lock),
          node(shard.find(key, hash)) {}
    bool live() const { return node != nullptr && node->live(); }
    bool dead() const { return node != nullptr && !node->live(); }

    uint64_t hash;
    Shard& shard;
    std::lock_guard<system::SpinLock> lock;
    Node* node;
  };

  Tracker(ledger::Ledger& ledger, IpcLog::Clock clock, bool follows_order = true, bool follows_pools = false)
      : follows_order_(follows_order),
        indexes_(follows_order || follows_pools),
        ledger_(ledger),
        usage_(ledger),
        incidents_(ledger),
        ipc_(ledger, clock) {}

  void acquire(const Caller& caller, const Acquisition& what);
  // A release is claimed before it is forwarded. Then it is confirmed, or the resource is put back as explained.
  Claim claim(const Caller& caller, Key key);
  void confirm(const Caller& caller, const Claim& claim);
  void put_back(const Caller& caller, const Claim& claim);
  // Holds a live resource anew, with the address or size that `change` gives it.
  void restate(const Caller& caller, Key key, const std::function<void(ledger::Slot&)>& change);
  // For what ends without a call of its own that could be at fault.
  void release_if_live(const Caller& caller, Key key);
  // `swept` gets each resource that dies with it, under its shard's lock.
  void destroy_context(const Caller& caller, uint64_t identity, const std::function<void(Node&)>& swept);
  // The same for one resource, which depended on that context without belonging to it.
  void sweep(const Caller& caller, Key key, const std::function<void(Node&)>& swept);
  // A library handle that outlives its contents still counts with their size. `bytes` is by Slot::handle.
  void add_to_handles(const Caller& caller, const std::map<uint32_t, uint64_t>& bytes);
  // Holds what was claimed once more, as `content` describes it. The slot is its own until it is released.
  ledger::Slot& hold_again(const Caller& caller, Site& site, const ledger::Slot& content);
  // Notes that a live resource was exported to, or opened from, another process.
  void share(Key key, uint64_t handle, bool exported);

  [[gnu::noinline]] Entry find(Key key);
  // Only for handles that are checked on use. It takes no lock.
  bool may_be_dead(Key key) const {
    const uint64_t hash = key.hash();
    return shards_[Shard::number_of(hash)].may_be_dead(hash);
  }
  bool is_dead(Key key) { return may_be_dead(key) && find(key).dead(); }
  // -1 unless it is live.
  int16_t device_of(Key key);
  // These two search every shard.
  std::optional<Key> live_memory_around(uint64_t address);
  std::optional<Key> latest_dead_memory_around(uint64_t address);
  // Whether a mapping began a reserved range of which more is mapped. Kernels are given the base of such a range.
  bool is_base_of_mapped_range(const Subject& mapping);

  CountedFault count_fault(const Caller& caller, Kind kind, const Subject& subject, int32_t result);
  // The fault explains the resource, which is then no leak. False, with nothing counted, if it is not live.
  bool count_fault_of_live(const Caller& caller, Kind kind, Key key, int32_t result);

  // Changes the slot of a live resource. False if there is none.
  bool amend(Key key, const std::function<void(ledger::Slot&)>& change);
  // As if it had been acquired on purpose, so that it is no part of its site's growth either.
  void keep(const Caller& caller, Key key);
  void for_each_live(const std::function<void(const ledger::Slot&, const SiteKey&)>& visit);
  // Resources acquired from now on have at least this Slot::checkpoint.
  uint32_t new_checkpoint() { return ++checkpoint_; }

  bool follows_order() const { return follows_order_; }
  // Without that these three stay empty, but for the blocks that pools need.
  Order& order() { return order_; }
  Blocks& blocks() { return blocks_; }
  HeapOperands& heap_operands() { return heap_operands_; }

  ledger::Ledger& ledger() { return ledger_; }
  Incidents& incidents() { return incidents_; }
  IpcLog& ipc() { return ipc_; }
  const IpcLog& ipc() const { return ipc_; }
  Contexts& contexts() { return contexts_; }
  UsageBook& usage() { return usage_; }
  const RangeSet& registrations() const { return registrations_; }
  const RangeSet& mappings() const { return mappings_; }

 private:
  void install(const Caller& caller, Entry& entry, Site& site, const ledger::Slot& content, Context* owner,
               bool restored = false);
  void mark_released(const Caller& caller, Shard& shard, Node& node, uint64_t hash, bool swept = false);
  void unwatch(Key key, const SiteKey& site, Id released, uint64_t time);
  RangeSet* ranges_of(Resource kind);

  std::array<Shard, kShards> shards_;
  const bool follows_order_;
  const bool indexes_;
  ledger::Ledger& ledger_;
  UsageBook usage_;
  Incidents incidents_;
  IpcLog ipc_;
  Contexts contexts_;
  RangeSet registrations_;
  RangeSet mappings_;
  Order order_;
  Blocks blocks_;
  HeapOperands heap_operands_;
  std::atomic<uint32_t> checkpoint_{kFirstCheckpoint};
};

}  // namespace gpuleak::model
