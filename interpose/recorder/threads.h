// What the recorder keeps for each thread.
#pragma once
#include <pthread.h>

#include <deque>
#include <map>

#include "interpose/checks/all.h"
#include "interpose/model/worker.h"
#include "interpose/stack/stack_depot.h"

namespace gpuleak::recorder {

class Threads;

// The runtime repeats a call that failed for want of a context, and that is one attempt, not two.
struct Retry {
  const void* call = nullptr;
  uint64_t argument = 0;
  bool was_live = false;
  model::CountedFault fault;
  bool certain = false;
};

// It outlives its thread and serves the next.
struct ThreadState {
  Threads* owner = nullptr;
  ledger::Thread* stored = nullptr;
  uintptr_t thread_pointer = 0;
  bool has_ended = false;
  uint32_t generation = 0;
  uint32_t brief_calls_left = 0;
  model::Context* context = nullptr;  // the latest that was current
  Retry retry;
  checks::All::PerThread checks;
  model::Thread thread;
  model::Worker worker;
  stack::Workspace workspace;
};

// What works without a recorder. It has no constructor or destructor, so it serves at any point of a thread's life.
struct ThisThread {
  ThreadState* state;
  const void* forwarding;  // the call whose real definition is running, and its first argument
  uint64_t forwarding_argument;
  uint32_t library_handle;  // the one being made or planned
  int32_t keep_depth;
  uint32_t runtime_hook_depth;
  bool paused;  // it has slept since its latest acquisition
  bool busy;    // inside the recorder: a hook now is a signal handler's, or that of something that the recorder called
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisThread this_thread{};

class Threads {
 public:
  Threads(ledger::Ledger& ledger, model::UsageBook& usage, uint32_t generation);

  ThreadState& current() {
    ThreadState* state = this_thread.state;
    return state != nullptr && state->owner == this ? *state : add_this_thread();
  }

  // Of the living threads that have called CUDA, by id.
  std::map<uint32_t, uintptr_t> thread_pointers();

 private:
  ThreadState& add_this_thread();
  ThreadState& take_spare(uintptr_t thread_pointer);
  static void remove_thread(void* state);

  ledger::Ledger& ledger_;
  model::UsageBook& usage_;
  uint32_t generation_;
  pid_t pid_;
  std::optional<pthread_key_t> key_;
  std::mutex mutex_;
  std::deque<ThreadState> all_;
  std::vector<ThreadState*> spare_;
};

}  // namespace gpuleak::recorder
