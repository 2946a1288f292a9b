// Stream captures. One that records into a graph that existed before gives that graph back, and acquires nothing.
#pragma once
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_set>

namespace gpuleak::model {

class Captures {
 public:
  // Lets programs that never capture skip asking whether a stream is being captured.
  bool ever_begun() const { return ever_begun_.load(std::memory_order_relaxed); }
  void begin() { ever_begun_ = true; }

  void begin_into(uint64_t graph) {
    begin();
    const std::lock_guard lock(mutex_);
    borrowed_.insert(graph);
  }

  bool take_borrowed(uint64_t graph) {
    const std::lock_guard lock(mutex_);
    return borrowed_.erase(graph) != 0;
  }

 private:
  std::atomic<bool> ever_begun_{false};
  std::mutex mutex_;
  std::unordered_set<uint64_t> borrowed_;
};

}  // namespace gpuleak::model
