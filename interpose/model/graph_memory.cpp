#include "interpose/model/graph_memory.h"

namespace gpuleak::model {

void GraphMemory::add_allocation(Key graph, uint64_t address, uint64_t bytes, int16_t device, Id stack, bool kept) {
  if (address != 0 && bytes != 0) add(graph, {address, bytes, stack, device, kept});
}

void GraphMemory::add_free(Key graph, uint64_t address, Id stack) { add(graph, {address, 0, stack, -1, false}); }

void GraphMemory::add(Key graph, const MemoryNode& node) {
  const std::lock_guard lock(mutex_);
  nodes_[graph].push_back(node);
  in_use_ = true;
}

void GraphMemory::copy(Key from, Key to) {
  if (!in_use()) return;
  const std::lock_guard lock(mutex_);
  nodes_.erase(to);
  if (const auto source = nodes_.find(from); source != nodes_.end()) nodes_.emplace(to, source->second);
}

void GraphMemory::merge(Key from, Key to) {
  const std::lock_guard lock(mutex_);
  const auto source = nodes_.extract(from);
  if (source.empty()) return;
  auto& target = nodes_[to];
  target.insert(target.end(), source.mapped().begin(), source.mapped().end());
}

void GraphMemory::forget(Key graph) {
  if (!in_use()) return;
  const std::lock_guard lock(mutex_);
  nodes_.erase(graph);
}

void GraphMemory::launch(Tracker& tracker, const Caller& caller, Key exec) {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(exec);
  if (found == nodes_.end()) return;
  for (const MemoryNode& node : found->second) {
    // The node's own line is the one to show. An auto-free relaunch replaces the allocation at the same address.
    const Caller author{caller.thread, node.stack, caller.time};
    if (node.bytes == 0) {
      tracker.release_if_live(author, Key(Resource::graph_memory, node.address));
    } else {
      tracker.acquire(author, {.resource = Resource::graph_memory,
                               .address = node.address,
                               .bytes = node.bytes,
                               .device = node.device,
                               .kept = node.kept});
    }
  }
}

}  // namespace gpuleak::model
