// Address ranges that do not overlap.
#pragma once
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

namespace gpuleak::model {

// An allocator may call munmap under its own lock, and munmap asks here. So nothing allocates or frees under ours.
class RangeSet {
 public:
  bool empty() const { return size_.load(std::memory_order_relaxed) == 0; }

  void add(uint64_t start, uint64_t bytes) {
    Ranges outside{{start, start + bytes}};
    const std::lock_guard lock(mutex_);
    if (const auto known = ranges_.find(start); known != ranges_.end()) known->second = start + bytes;
    ranges_.merge(outside);
    size_ = ranges_.size();
  }

  void remove(uint64_t start) {
    Ranges::node_type removed;
    const std::lock_guard lock(mutex_);
    removed = ranges_.extract(start);
    size_ = ranges_.size();
  }

  struct Range {
    uint64_t start;
    uint64_t end;
  };

  std::optional<Range> first_overlap(uint64_t start, uint64_t end) const {
    const std::lock_guard lock(mutex_);
    auto range = ranges_.upper_bound(start);
    if (range != ranges_.begin() && std::prev(range)->second > start) --range;
    if (start >= end || range == ranges_.end() || range->first >= end) return std::nullopt;
    return Range{range->first, range->second};
  }

 private:
  using Ranges = std::map<uint64_t, uint64_t>;
  mutable std::mutex mutex_;
  Ranges ranges_;
  std::atomic<size_t> size_{0};
};

}  // namespace gpuleak::model
