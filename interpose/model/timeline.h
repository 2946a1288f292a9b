// Samples a value over a run of any length, without a timer: whoever changes it first fills in the time since.
#pragma once
#include "interpose/model/types.h"

namespace gpuleak::model {

class Sampler {
 public:
  // Call before each change of `timeline.now`.
  void catch_up(ledger::Ledger& ledger, ledger::Timeline& timeline, uint64_t time) {
    if (time >= due_) sample(ledger, timeline, time);
  }
  uint64_t due() const { return due_; }

 private:
  void sample(ledger::Ledger& ledger, ledger::Timeline& timeline, uint64_t time);

  uint64_t due_ = 0;
  ledger::Series* series_ = nullptr;
};

}  // namespace gpuleak::model
