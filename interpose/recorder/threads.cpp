#include "interpose/recorder/threads.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace gpuleak::recorder {
namespace {

uintptr_t own_thread_pointer() {
#if defined(__x86_64__)
  return pthread_self();
#else
  return reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
#endif
}

}  // namespace

Threads::Threads(ledger::Ledger& ledger, model::UsageBook& usage, uint32_t generation)
    : ledger_(ledger), usage_(usage), generation_(generation), pid_(getpid()) {
  if (pthread_key_t key = 0; pthread_key_create(&key, remove_thread) == 0) key_ = key;
}

ThreadState& Threads::add_this_thread() {
  const std::lock_guard lock(mutex_);
  if (spare_.empty()) {
    spare_.reserve(2 * all_.size() + 1);  // so that removing one cannot fail
    ledger::Thread* stored = ledger_.append(ledger::Thread{}).record;
    spare_.push_back(&all_.emplace_back());
    spare_.back()->owner = this;
    spare_.back()->stored = stored;
    spare_.back()->generation = generation_;
    spare_.back()->worker.number = static_cast<uint32_t>(all_.size());
  }
  ThreadState& state = take_spare(own_thread_pointer());
  state.stored->id = state.thread.id = static_cast<uint32_t>(syscall(SYS_gettid));
  state.has_ended = false;
  ++state.thread.account.progress.turns;
  if (key_) pthread_setspecific(*key_, &state);
  this_thread.state = &state;
  return state;
}

// A new thread often gets the stack of one that has ended, and then finds its own stacks among those remembered.
ThreadState& Threads::take_spare(uintptr_t thread_pointer) {
  constexpr size_t kMostCompared = 256;
  const auto latest = std::span(spare_).last(std::min(spare_.size(), kMostCompared));
  if (const auto same = std::ranges::find(latest, thread_pointer, &ThreadState::thread_pointer); same != latest.end())
    std::swap(*same, spare_.back());
  ThreadState& state = *spare_.back();
  spare_.pop_back();
  // It reads all its places at once, which is safe only on the stack where they were found.
  if (state.thread_pointer != thread_pointer) state.workspace.python_memo.reset();
  state.thread_pointer = thread_pointer;
  return state;
}

std::map<uint32_t, uintptr_t> Threads::thread_pointers() {
  std::map<uint32_t, uintptr_t> pointers;
  const std::lock_guard lock(mutex_);
  for (const ThreadState& state : all_) {
    if (!state.has_ended) pointers[state.thread.id] = state.thread_pointer;
  }
  return pointers;
}

// A destructor that runs after this one and calls CUDA adds the thread again.
void Threads::remove_thread(void* state) {
  ThreadState& leaving = *static_cast<ThreadState*>(state);
  Threads& threads = *leaving.owner;
  if (threads.pid_ != getpid()) return;  // it is the parent's, seen after a fork
  this_thread.state = nullptr;
  this_thread.busy = true;
  threads.usage_.close(leaving.thread.account);
  ledger::publish(leaving.stored->call, 0);
  leaving.retry = {};
  leaving.checks = {};
  {
    const std::lock_guard lock(threads.mutex_);
    leaving.has_ended = true;
    threads.spare_.push_back(&leaving);
  }
  this_thread.busy = false;
}

}  // namespace gpuleak::recorder
