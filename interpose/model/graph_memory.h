// Memory nodes of graphs. Adding one acquires nothing; each launch does.
#pragma once
#include <unordered_map>

#include "interpose/model/tracker.h"

namespace gpuleak::model {

class GraphMemory {
 public:
  // Lets launches and instantiations skip all of this in the many programs with no memory node.
  bool in_use() const { return in_use_.load(std::memory_order_relaxed); }

  void add_allocation(Key graph, uint64_t address, uint64_t bytes, int16_t device, Id stack, bool kept);
  void add_free(Key graph, uint64_t address, Id stack);
  // Instantiating, or updating an exec, replaces its nodes with the graph's.
  void copy(Key from, Key to);
  // A child graph that moves into its parent.
  void merge(Key from, Key to);
  void forget(Key graph);

  void launch(Tracker& tracker, const Caller& caller, Key exec);

 private:
  struct MemoryNode {
    uint64_t address;
    uint64_t bytes;  // 0 for a free
    Id stack;
    int16_t device;
    bool kept;
  };
  struct KeyHash {
    size_t operator()(Key key) const { return key.hash(); }
  };

  void add(Key graph, const MemoryNode& node);

  std::atomic<bool> in_use_{false};
  std::mutex mutex_;
  std::unordered_map<Key, std::vector<MemoryNode>, KeyHash> nodes_;
};

}  // namespace gpuleak::model
