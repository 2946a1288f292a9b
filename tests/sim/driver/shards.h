// Hot state is split by thread, so that a benchmark of gpuleak does not measure contention in the simulator.
#pragma once
#include <sched.h>

#include <atomic>
#include <cstddef>

namespace sim {

inline constexpr unsigned kShards = 32;
inline constexpr std::size_t kCacheLine = 64;

inline unsigned this_shard() {
  static constinit std::atomic<unsigned> threads_seen{0};
  static constinit thread_local unsigned shard = kShards;
  if (shard == kShards) shard = threads_seen++ % kShards;
  return shard;
}

class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace sim
