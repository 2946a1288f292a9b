// Which test is running: a framework's, or a named scope of gpuleak.h.
#pragma once
#include <atomic>
#include <string>

#include "interpose/ledger/ledger.h"

namespace gpuleak::recorder {

// It may begin before the recorder does, and enters the ledger with its first CUDA call.
struct Test {
  std::string name;
  std::string parameter;
  std::atomic<TestOutcome> outcome{TestOutcome::unfinished};
  std::atomic<uint64_t> stored{0};  // a recorder's generation, and the id of its label in that ledger
};

class TestFramework {
 public:
  // Null between tests. Any thread may ask.
  virtual Test* running() = 0;

 protected:
  ~TestFramework() = default;
};

class Tests {
 public:
  Tests(ledger::Ledger& ledger, uint32_t generation) : ledger_(ledger), generation_(generation) {}

  // Named scopes nest on each thread. A thread that has none is in the one that began or resumed last.
  static void begin_scope(std::string_view name);
  // Null if this thread has none.
  static Test* end_scope(bool failed);
  // This thread's; empty if it has none.
  static std::string open_scope_name();

  // It must last as long as the process.
  void follow(TestFramework& framework);
  // True for the first caller, who looks for a framework.
  bool claim_search() { return !searched_.exchange(true); }

  // The label for what is acquired now; 0 outside any test.
  ledger::Id label() { return any_.load(std::memory_order_relaxed) ? label_of_running() : 0; }
  void store_outcome(const Test& test);

 private:
  [[gnu::noinline]] ledger::Id label_of_running();
  ledger::Id stored_label(const Test& test) const;

  static inline constinit std::atomic<bool> any_{false};
  ledger::Ledger& ledger_;
  uint32_t generation_;
  std::atomic<bool> searched_{false};
  std::atomic<TestFramework*> framework_{nullptr};
  std::mutex mutex_;
};

}  // namespace gpuleak::recorder
