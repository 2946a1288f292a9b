// Who holds what, and the rules for the order of acquiring, using and releasing. Safe to call from any thread.
#pragma once
#include <functional>
#include <optional>

#include "interpose/model/actor.h"
#include "interpose/model/contexts.h"
#include "interpose/model/ipc_log.h"
#include "interpose/model/range_set.h"

namespace gpuleak::model {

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

// A dead resource was passed to a call. The charge is made before the call is forwarded, since the driver may crash,
// and dropped if the driver accepts the handle, which must then have been created where no hook could see.
struct Suspicion {
  Charge charge;
  Charge spared_leak;
  Key key{Resource::unknown, 0};
  int16_t swept_from = -1;  // the GPU, if the resource died with its context
  bool certain = false;     // it stands whatever the driver answers
  explicit operator bool() const { return static_cast<bool>(charge); }
};

// A release that is under way. The resource counts as released already, since another thread can be given its address
// before the call returns.
struct Claim {
  Key key{Resource::unknown, 0};
  Site* site = nullptr;  // null if nothing live had this key
  ledger::Slot before;   // only with a site
  bool bound_to_context = false;
  uint64_t ipc_time = 0;
  Suspicion suspicion;

  // NOLINTNEXTLINE: zeroing `before` would be a twentieth of a release's cost
  Claim() {}
  // Whether a success leaves nothing to settle.
  bool is_routine() const { return !suspicion && ipc_time == 0; }
  bool last_reference() const { return site != nullptr && before.references <= 1; }
};

class Tracker {
 public:
  Tracker(ledger::Ledger& ledger, IpcLog::Clock clock)
      : ledger_(ledger), usage_(ledger), incidents_(ledger), ipc_(ledger, clock) {}

  // Acquiring and releasing: tracker.cpp.
  void acquire(const Caller& caller, const Acquisition& what);
  Claim claim(const Caller& caller, Key key);
  void settle(const Caller& caller, const Claim& claim, Family family, Result result);
  // For what ends without a call of its own that could be at fault.
  void release_if_live(const Caller& caller, Key key);
  void destroy_context(const Caller& caller, uint64_t identity);
  // Notes that a live resource was exported to, or opened from, another process.
  void share(Key key, uint64_t handle, bool exported);

  // Ordering rules: tracker_rules.cpp.
  bool may_be_dead(Key key) const {
    const uint64_t hash = key.hash();
    return shards_[Shard::number_of(hash)].may_be_dead(hash);
  }
  bool is_dead(Key key) { return may_be_dead(key) && confirm_dead(key); }
  Suspicion suspect_use(const Caller& caller, Key key);
  void resolve(const Caller& caller, const Suspicion& suspicion, Result result);
  // A call that failed because CUDA had shut down, or because this is a forked child. `key` may name nothing.
  void refused_as_untimely(const Caller& caller, Key key, Resource kind, Result result);
  // A copy or memset refused `address`. True if it lay in memory that was released.
  bool refused_address(const Caller& caller, uint64_t address, Result result);
  // The first registration in the range that no incident names yet.
  std::optional<uint64_t> registered_within(uint64_t start, uint64_t end);
  void unmapped_while_registered(const Caller& caller, uint64_t registration);
  Charge charge(const Caller& caller, Kind kind, const Subject& subject, int32_t result);
  void drop(Charge charge) { incidents_.drop(charge); }

  // Changes the slot of a live resource. False if there is none.
  bool amend(Key key, const std::function<void(ledger::Slot&)>& change);
  void for_each_live(const std::function<void(const ledger::Slot&, const SiteKey&)>& visit);
  // Resources acquired from now on have at least this Slot::checkpoint.
  uint32_t new_checkpoint() { return ++checkpoint_; }

  Contexts& contexts() { return contexts_; }
  UsageBook& usage() { return usage_; }
  const RangeSet& registrations() const { return registrations_; }
  const RangeSet& mappings() const { return mappings_; }

 private:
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

  static Subject subject_of(const Node& node);
  static Subject subject_of(const ledger::Slot& slot, const SiteKey& site);
  void install(const Caller& caller, Entry& entry, Site& site, const ledger::Slot& content, Context* owner);
  void retire(const Caller& caller, Shard& shard, Node& node, uint64_t hash);
  void put_back(const Caller& caller, const Claim& claim, bool blamed);
  void unwatch(Key key, const SiteKey& site, Id released, uint64_t time);
  RangeSet* ranges_of(Resource kind);

  bool confirm_dead(Key key);
  Suspicion suspect(const Caller& caller, Node& dead, Kind if_released, Kind if_swept);
  void acquit(const Suspicion& suspicion, bool forget);
  void judge_failed_release(const Caller& caller, const Claim& claim, Family family, Result result);
  void judge_unknown_release(const Caller& caller, Key key, Family family, Result result);
  bool charge_live(const Caller& caller, Key key, Kind kind, int32_t result);
  std::optional<Key> live_memory_around(uint64_t address);

  std::array<Shard, kShards> shards_;
  ledger::Ledger& ledger_;
  UsageBook usage_;
  Incidents incidents_;
  IpcLog ipc_;
  Contexts contexts_;
  RangeSet registrations_;
  RangeSet mappings_;
  std::atomic<uint32_t> checkpoint_{0};
};

}  // namespace gpuleak::model
