// What an adapter must find again by a value of its pool's, such as the address behind a handle.
#pragma once
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace gpuleak::model {

class Aliases {
 public:
  void add(uint64_t alias, uint64_t value) {
    const std::lock_guard lock(mutex_);
    values_[alias] = value;
  }
  bool has(uint64_t alias) {
    const std::lock_guard lock(mutex_);
    return values_.contains(alias);
  }
  // 0 if there is none.
  uint64_t take(uint64_t alias) {
    const std::lock_guard lock(mutex_);
    const auto entry = values_.extract(alias);
    return entry.empty() ? 0 : entry.mapped();
  }

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, uint64_t> values_;
};

}  // namespace gpuleak::model
