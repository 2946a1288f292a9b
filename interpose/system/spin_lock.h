#pragma once
#include <atomic>

namespace gpuleak::system {

// For sections of a few nanoseconds: one atomic instruction where a mutex takes two.
class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    if (!try_lock()) wait();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() noexcept;

  std::atomic<bool> held_{false};
};

}  // namespace gpuleak::system
