// Remembers the pointers that were last found for some keys. A look-up touches one cache line.
#pragma once
#include <algorithm>
#include <array>
#include <cstdint>

namespace gpuleak::model {

template <class Value, int kSetBits>
class RecentTable {
 public:
  // Null if it is not remembered.
  Value* find(uint64_t key) const {
    for (const Entry& entry : sets_[set_of(key)].entries) {
      if (entry.key == key) return entry.value;
    }
    return nullptr;
  }

  // In place of the key's earlier value, or else of the oldest in its set.
  Value* remember(uint64_t key, Value* value) {
    auto& entries = sets_[set_of(key)].entries;
    const auto replaced = std::ranges::find(entries.begin(), entries.end() - 1, key, &Entry::key);
    std::move_backward(entries.begin(), replaced, replaced + 1);
    entries.front() = {key, value};
    return value;
  }

 private:
  struct Entry {
    uint64_t key = 0;
    Value* value = nullptr;
  };
  struct alignas(64) Set {
    std::array<Entry, 4> entries{};
  };

  static size_t set_of(uint64_t key) { return (key * 0x9e3779b97f4a7c15) >> (64 - kSetBits); }

  std::array<Set, 1 << kSetBits> sets_{};
};

}  // namespace gpuleak::model
