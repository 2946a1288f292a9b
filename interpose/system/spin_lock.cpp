#include "interpose/system/spin_lock.h"

#include <sched.h>

#include "interpose/system/clock.h"

namespace gpuleak::system {

void SpinLock::wait() noexcept {
  for (unsigned tries = 0; held_.load(std::memory_order_relaxed) || !try_lock(); ++tries) {
    if (tries > 1100) {
      pause_briefly();  // yielding never lets a holder of lower priority run
    } else if (tries > 1000) {
      sched_yield();
    }
  }
}

}  // namespace gpuleak::system
