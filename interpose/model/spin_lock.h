#pragma once
#include <atomic>
#include <thread>

#include "interpose/system/clock.h"

namespace gpuleak::model {

// For sections of a few nanoseconds: one atomic instruction where a mutex takes two.
class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    if (!try_lock()) wait();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() {
    for (unsigned tries = 0; held_.load(std::memory_order_relaxed) || !try_lock(); ++tries) {
      if (tries > 1100) {
        system::pause_briefly();  // yielding never lets a holder of lower priority run
      } else if (tries > 1000) {
        std::this_thread::yield();
      }
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace gpuleak::model
