// One part of the index of resources, live and recently dead. The caller holds `lock`, except for may_be_dead.
#pragma once
#include <array>
#include <memory>
#include <vector>

#include "interpose/model/usage.h"

namespace gpuleak::model {

constexpr size_t kShards = 256;
constexpr size_t kDeadPerShard = 64;

class Block;

// A member of a circular list; alone, it is an empty list's head.
struct Link {
  Link* previous = this;
  Link* next = this;

  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  bool alone() const { return next == this; }
  void leave() {
    previous->next = next;
    next->previous = previous;
    previous = next = this;
  }
  void join(Link& head) {
    previous = head.previous;
    next = &head;
    previous->next = head.previous = this;
  }
};

// Node::swept of a resource that died with its context without being a leak. No record has this id.
constexpr Id kSweptQuietly = 1;

// While live it is linked to its context, if it dies with one; when dead, to the shard's queue of the dead.
struct alignas(64) Node : Link {
  uint64_t hash = 0;  // of its key, so that a search reads no other node's slot
  ledger::Slot* slot = nullptr;
  Site* site = nullptr;
  Node* chain = nullptr;
  Block* block = nullptr;  // if work can name it; it may serve another once this is dead
  Id released = 0;         // the stack that released it, or destroyed its context
  Id swept = 0;            // the leak incident that counts it, if it died with its context

  bool live() const { return slot->live != 0; }
  Resource resource() const { return site->key.resource; }
  Key key() const { return {resource(), slot->address}; }
};

class alignas(64) Shard {
 public:
  system::SpinLock lock;

  static size_t number_of(uint64_t hash) { return hash >> 56; }

  Node* find(Key key, uint64_t hash) const {
    if (buckets_.empty()) return nullptr;
    // Keys of one value have different hashes.
    Node* node = buckets_[hash & (buckets_.size() - 1)];
    while (node != nullptr && (node->hash != hash || node->slot->address != key.value)) node = node->chain;
    return node;
  }

  // A node for a key that has none. It is neither live nor among the dead.
  Node& insert(ledger::Ledger& ledger, Key key, Site& site);
  // Remembers a node that just died, and forgets the oldest if there are too many.
  void add_to_dead(Node& node, uint64_t hash);
  void remove_from_dead(Node& node, uint64_t hash);
  void forget(Node& dead);

  // False means that no dead handle has this hash. It takes no lock, since every launch and copy asks.
  bool may_be_dead(uint64_t hash) const { return filter_[filter_index(hash)].load(std::memory_order_relaxed) != 0; }

  template <class Visit>
  void for_each(Visit visit) {
    for (Node* node : buckets_) {
      for (; node != nullptr; node = node->chain) visit(*node);
    }
  }

  template <class Visit>
  void for_each_dead(Visit visit) {
    for (Link* link = dead_.next; link != &dead_; link = link->next) visit(*static_cast<Node*>(link));
  }

 private:
  static size_t filter_index(uint64_t hash) { return (hash >> 48) & 0xff; }
  void count_in_filter(const Node& node, uint64_t hash, int change);
  void add_spare_nodes(ledger::Ledger& ledger);
  void add_buckets();
  void chain_in(Node& node, uint64_t hash);

  std::vector<Node*> buckets_;
  Link dead_;
  uint32_t dead_count_ = 0;
  uint32_t size_ = 0;
  Node* spare_ = nullptr;
  std::vector<std::vector<Node>> blocks_;
  alignas(64) std::array<std::atomic<uint8_t>, 256> filter_{};
};

inline void Shard::add_to_dead(Node& node, uint64_t hash) {
  node.join(dead_);
  count_in_filter(node, hash, 1);
  if (++dead_count_ > kDeadPerShard) forget(*static_cast<Node*>(dead_.next));
}

inline void Shard::remove_from_dead(Node& node, uint64_t hash) {
  node.leave();
  count_in_filter(node, hash, -1);
  --dead_count_;
}

inline void Shard::count_in_filter(const Node& node, uint64_t hash, int change) {
  if (!is_checked_on_use(node.resource())) return;
  auto& counter = filter_[filter_index(hash)];
  counter.store(static_cast<uint8_t>(counter.load(std::memory_order_relaxed) + change), std::memory_order_relaxed);
}

}  // namespace gpuleak::model
