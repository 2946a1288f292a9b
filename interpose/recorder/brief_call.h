// The least that can be recorded of a call: that it is under way. It reads no clock and takes no lock, so every few
// calls it declines, and a full Call brings the thread's time and the driver's figure up to date.
#pragma once
#include "interpose/recorder/call.h"

namespace gpuleak::recorder {

class BriefCall {
 public:
  explicit BriefCall(const CallName& name) : recorder_(Recorder::current()), state_(this_thread.state) {
    if (recorder_ == nullptr || state_ == nullptr || state_->owner != &recorder_->threads) return;
    const uint64_t stored = name.stored.load(std::memory_order_relaxed);
    if (stored >> 32 == state_->generation) name_ = static_cast<ledger::Id>(stored);
  }

  // Whether this is another wrapper passing on a call that is being recorded already.
  bool repeats_outer_call() const { return name_ != 0 && state_->stored->call == name_; }

  bool may_begin() const {
    return name_ != 0 && state_->brief_calls_left != 0 && !this_thread.busy && !recorder_->devices.any_unused();
  }
  const model::Tracker& tracker() const { return recorder_->tracker; }
  [[gnu::always_inline]] bool ask(const checks::Screening& event) const { return recorder_->checks.ask(*this, event); }

  void begin() {
    --state_->brief_calls_left;
    outer_call_ = std::exchange(state_->stored->call, name_);
    running_ = true;
  }
  [[gnu::always_inline]] void end() {
    if (std::exchange(running_, false) && recorder_ == Recorder::current()) state_->stored->call = outer_call_;
  }
  [[gnu::always_inline]] ~BriefCall() { end(); }
  BriefCall(const BriefCall&) = delete;
  BriefCall& operator=(const BriefCall&) = delete;

 private:
  Recorder* recorder_;
  ThreadState* state_;
  ledger::Id name_ = 0;
  ledger::Id outer_call_ = 0;
  bool running_ = false;
};

}  // namespace gpuleak::recorder
