// The stream captures that are under way. One that records into a graph that existed before gives that graph back, and
// acquires nothing. If it fails, the driver destroys that graph.
#pragma once
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace gpuleak::model {

class Captures {
 public:
  // While there is none, nobody need ask whether a stream is being captured.
  bool any() const { return any_.load(std::memory_order_relaxed); }

  // `borrowed` is the graph that existed before, or 0.
  void begin(uint64_t stream, uint64_t borrowed) {
    const std::lock_guard lock(mutex_);
    borrowed_[stream] = borrowed;
    any_ = true;
  }

  // Of the capture that began in this stream, if any did. Returns the graph that it borrowed, or 0.
  uint64_t end(uint64_t stream) {
    const std::lock_guard lock(mutex_);
    const auto entry = borrowed_.extract(stream);
    any_ = !borrowed_.empty();
    return entry.empty() ? 0 : entry.mapped();
  }

 private:
  std::atomic<bool> any_{false};
  std::mutex mutex_;
  std::unordered_map<uint64_t, uint64_t> borrowed_;
};

}  // namespace gpuleak::model
