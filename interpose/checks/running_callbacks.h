// The host callbacks that are running. Filling a later copy's source is what many are for, and nothing tells their
// writes from the program's other ones. Its owner locks it.
#pragma once
#include <pthread.h>

#include <algorithm>
#include <vector>

#include "interpose/system/clock.h"

namespace gpuleak::checks {

class RunningCallbacks {
 public:
  bool any() const { return !running_.empty(); }

  void add_this_thread(bool has_data) {
    Callback callback{.thread = pthread_self(), .has_data = has_data};
    if (!has_data && pthread_getcpuclockid(callback.thread, &callback.clock) == 0)
      callback.start = system::nanoseconds(callback.clock);
    running_.push_back(callback);
  }

  void remove_this_thread() {
    std::erase_if(running_, [](const Callback& one) { return pthread_equal(one.thread, pthread_self()) != 0; });
  }

  // Only one that was given nothing to work on, and has hardly run, is taken to be waiting.
  bool may_have_written() const {
    constexpr uint64_t kHardlyAnyTime = 2'000'000;
    return std::ranges::any_of(running_, [](const Callback& one) {
      return one.has_data || system::nanoseconds(one.clock) - one.start > kHardlyAnyTime;
    });
  }

 private:
  struct Callback {
    pthread_t thread;
    bool has_data;
    clockid_t clock = CLOCK_MONOTONIC;
    uint64_t start = 0;
  };

  std::vector<Callback> running_;
};

}  // namespace gpuleak::checks
