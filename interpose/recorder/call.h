// One hooked call, from the recorder's side: its thread, time and stack, and the note that it is under way.
#pragma once
#include "interpose/recorder/recorder.h"
#include "interpose/system/clock.h"

namespace gpuleak::recorder {

struct CallName {
  const char* text;
  std::atomic<uint64_t> stored{0};  // a recorder's generation, and the text's id in its ledger
};

class Call {
 public:
  explicit Call(CallName& name) : name_(name), recorder_(Recorder::current()) {}
  ~Call() {
    if (name_id_ == 0 || recorder_ != Recorder::current()) return;
    state_->stored->stack = outer_stack_;
    ledger::publish(state_->stored->call, outer_call_);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  bool recording() const { return recorder_ != nullptr; }
  // For a call during which the recorder started.
  void join_recorder() {
    if (recorder_ == nullptr) recorder_ = Recorder::current();
  }

  // Does nothing without a recorder. The members below are for use inside `work`.
  template <class Work>
  [[gnu::always_inline]] void record(Work&& work) {
    if (recorder_ == nullptr || recorder_ != Recorder::current()) return;
    shielded(recorder_, [&] {
      if (name_id_ == 0) enter();
      work();
    });
  }

  // For one that is made inside another's `work`.
  Call& entered() {
    enter();
    return *this;
  }

  Recorder& recorder() const { return *recorder_; }
  model::Tracker& tracker() const { return recorder_->tracker; }
  ThreadState& state() const { return *state_; }
  uint64_t time() const { return time_; }

  // The first use takes the stack.
  [[gnu::always_inline]] model::Caller caller() {
    if (stack_ == 0)
      state_->stored->stack = stack_ = recorder_->stacks.capture(state_->workspace, name_id_, lent_frames_);
    return {state_->thread, stack_, time_};
  }
  model::Caller caller_without_stack() const { return {state_->thread, stack_, time_}; }

  // They serve if this thread runs no Python.
  void lend_python_frames(ledger::Id frames) { lent_frames_ = frames; }

  void count_progress(bool is_work) { tracker().usage().progress().count(state_->thread.account.progress, is_work); }
  // Before an acquisition.
  void count_pause() {
    if (!std::exchange(this_thread.paused, false)) [[likely]]
      return;
    ++state_->thread.account.progress.turns;
    count_progress(false);
  }

  // Hands an event to the checks.
  [[gnu::always_inline]] void tell(const auto& event) { recorder_->checks.tell(*this, event); }
  [[gnu::always_inline]] bool ask(const auto& event) { return recorder_->checks.ask(*this, event); }
  checks::All::PerThread& per_thread() const { return state_->checks; }

 private:
  [[gnu::noinline]] void enter() {
    constexpr uint32_t kBriefCallsBetween = 15;
    state_ = &recorder_->threads.current();
    state_->brief_calls_left = kBriefCallsBetween;
    state_->thread.test_label = recorder_->tests.label();
    name_id_ = name_id();
    ledger::Thread& stored = *state_->stored;
    stored.last_call_time = time_ = system::coarse_now();
    outer_call_ = stored.call;
    outer_stack_ = std::exchange(stored.stack, 0);
    ledger::publish(stored.call, name_id_);
  }

  [[gnu::always_inline]] ledger::Id name_id() {
    const uint64_t stored = name_.stored.load(std::memory_order_relaxed);
    return stored >> 32 == state_->generation ? static_cast<ledger::Id>(stored) : store_name();
  }

  [[gnu::noinline]] ledger::Id store_name() {
    const ledger::Id id = recorder_->ledger.text(name_.text);
    name_.stored = uint64_t{recorder_->generation} << 32 | id;
    return id;
  }

  CallName& name_;
  Recorder* recorder_;
  ThreadState* state_ = nullptr;
  uint64_t time_ = 0;
  ledger::Id name_id_ = 0;
  ledger::Id stack_ = 0;
  ledger::Id lent_frames_ = 0;
  ledger::Id outer_call_ = 0;
  ledger::Id outer_stack_ = 0;
};

// A call that acquires or releases had to be passed on unseen.
inline void note_reentry() {
  if (Recorder* recorder = Recorder::current()) {
    recorder->mark_calls_missed(
        "CUDA was called from a signal handler or an allocator while another call was being recorded");
  }
}

}  // namespace gpuleak::recorder
