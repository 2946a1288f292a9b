// A backward pass frees its graph's tensors without the GIL, so it and a reader of graphs must not overlap.
#pragma once
#include <atomic>

#include "interpose/system/clock.h"

namespace gpuleak::recorder {

class AutogradGate {
 public:
  class Reading {
   public:
    explicit Reading(AutogradGate& gate) : gate_(gate) {
      ++gate.readers_;
      is_alone_ = gate.passes_ == 0;
    }
    ~Reading() { --gate_.readers_; }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;

    // Otherwise a pass is under way, and no graph may be read.
    bool is_alone() const { return is_alone_; }

   private:
    AutogradGate& gate_;
    bool is_alone_ = false;
  };

  void begin_pass() {
    // Longer than any search, for a reader that is this very thread, under a signal handler.
    constexpr uint64_t kLongestWait = 20'000'000'000;
    ++passes_;
    if (readers_ == 0) return;
    for (const uint64_t end = system::precise_now() + kLongestWait; readers_ != 0 && system::precise_now() < end;)
      system::pause_briefly();
  }
  void end_pass() { --passes_; }
  bool is_in_use() const { return passes_ != 0 || readers_ != 0; }

 private:
  std::atomic<int> passes_{0};
  std::atomic<int> readers_{0};
};

}  // namespace gpuleak::recorder
