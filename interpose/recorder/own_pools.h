// The stream-ordered pools that the program has created, for asking the driver about them while they live.
#pragma once
#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "interpose/system/clock.h"

namespace gpuleak::recorder {

class OwnPools {
 public:
  void add(uint64_t pool, int16_t device) {
    const std::lock_guard lock(mutex_);
    devices_[pool] = device;
  }

  // Before it is destroyed.
  void remove(uint64_t pool) {
    {
      const std::lock_guard lock(mutex_);
      devices_.erase(pool);
    }
    while (askers_ != 0) system::pause_briefly();
  }

  // None of them is destroyed meanwhile.
  void for_each_on(int16_t device, const std::function<void(uint64_t)>& ask) {
    std::unique_lock lock(mutex_);
    const std::map<uint64_t, int16_t> pools = devices_;
    ++askers_;
    lock.unlock();
    for (const auto& [pool, place] : pools) {
      if (place == device) ask(pool);
    }
    --askers_;
  }

 private:
  std::mutex mutex_;
  std::map<uint64_t, int16_t> devices_;
  std::atomic<int> askers_{0};
};

}  // namespace gpuleak::recorder
