// Hot state is split by thread, so that a benchmark of gpuleak does not measure contention in the simulator.
#pragma once
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace sim {

inline constexpr unsigned kShards = 32;
inline constexpr std::size_t kCacheLine = 64;

inline unsigned this_shard() {
  static constinit std::atomic<unsigned> threads_seen{0};
  static constinit thread_local unsigned shard = kShards;
  if (shard == kShards) shard = threads_seen++ % kShards;
  return shard;
}

// A count of bytes that threads change without sharing a cache line. Summing it is slow.
class ShardedBytes {
 public:
  // True when this thread's share has crossed a 64 KiB step: a limit checked only then is overdrawn by little.
  bool add(std::size_t bytes) {
    constexpr int kStepBits = 16;
    const auto amount = static_cast<std::int64_t>(bytes);
    const std::int64_t before = std::atomic_ref(shares_[this_shard()].bytes).fetch_add(amount);
    return before >> kStepBits != (before + amount) >> kStepBits;
  }

  void subtract(std::size_t bytes) {
    std::atomic_ref(shares_[this_shard()].bytes).fetch_sub(static_cast<std::int64_t>(bytes));
  }

  std::size_t sum() {
    std::int64_t total = 0;
    for (Share& share : shares_) total += std::atomic_ref(share.bytes).load();
    return std::max<std::int64_t>(total, 0);
  }

 private:
  struct alignas(kCacheLine) Share {
    std::int64_t bytes = 0;
  };
  std::array<Share, kShards> shares_{};
};

// Can be assigned while it is not held, so that an object in a HandleTable can have one.
class SpinLock {
 public:
  void lock() {
    while (std::atomic_ref(held_).exchange(true, std::memory_order_acquire)) sched_yield();
  }
  void unlock() { std::atomic_ref(held_).store(false, std::memory_order_release); }

 private:
  bool held_ = false;
};

}  // namespace sim
