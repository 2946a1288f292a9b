#include "interpose/model/shard.h"

#include <algorithm>
#include <utility>

namespace gpuleak::model {

[[gnu::noinline]] Node& Shard::insert(ledger::Ledger& ledger, Key key, Site& site) {
  if (spare_ == nullptr) add_spare_nodes(ledger);
  if (size_ >= buckets_.size()) add_buckets();
  Node& node = *std::exchange(spare_, spare_->chain);
  node.site = &site;
  node.block = nullptr;
  node.slot->address = key.value;
  node.hash = key.hash();
  chain_in(node, node.hash);
  ++size_;
  return node;
}

[[gnu::noinline]] void Shard::forget(Node& dead) {
  const uint64_t hash = dead.hash;
  remove_from_dead(dead, hash);
  Node** place = &buckets_[hash & (buckets_.size() - 1)];
  while (*place != &dead) place = &(*place)->chain;
  *place = dead.chain;
  dead.chain = std::exchange(spare_, &dead);
  --size_;
}

void Shard::add_spare_nodes(ledger::Ledger& ledger) {
  const std::span slots = ledger.append_slots(std::clamp<size_t>(size_ / 8, 1, 64));
  std::vector<Node>& nodes = blocks_.emplace_back(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    nodes[i].slot = &slots[i];
    nodes[i].chain = std::exchange(spare_, &nodes[i]);
  }
}

void Shard::add_buckets() {
  const std::vector<Node*> old = std::exchange(buckets_, std::vector<Node*>(std::max<size_t>(buckets_.size() * 2, 8)));
  for (Node* node : old) {
    while (node != nullptr) {
      Node& moving = *std::exchange(node, node->chain);
      chain_in(moving, moving.hash);
    }
  }
}

void Shard::chain_in(Node& node, uint64_t hash) {
  node.chain = std::exchange(buckets_[hash & (buckets_.size() - 1)], &node);
}

}  // namespace gpuleak::model
