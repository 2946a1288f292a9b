// Notices a Python interpreter when a stack first passes through it, without calling the loader.
#pragma once
#include <list>
#include <mutex>

#include "interpose/ledger/ledger.h"
#include "interpose/loader/modules.h"
#include "interpose/stack/python_frames.h"

namespace gpuleak::stack {

class InterpreterFinder {
 public:
  explicit InterpreterFinder(ledger::Ledger& ledger) : ledger_(ledger) {}

  // Null if there is none.
  const python::Interpreter* interpreter() const { return current_.load(std::memory_order_acquire); }
  // The addresses of its module, unless that is a program which embeds it, and so has code of the user's too.
  std::pair<uintptr_t, uintptr_t> own_code();
  void* function(const char* name);
  // After modules were loaded or unloaded.
  void survey();
  // A module that is listed may not be ready to run, but one with a frame on the stack is.
  void look_along(std::span<void* const> addresses);

 private:
  ledger::Ledger& ledger_;
  std::atomic<const python::Interpreter*> current_{nullptr};
  std::atomic<bool> any_candidate_{false};
  std::mutex mutex_;
  loader::Module program_;
  std::vector<loader::Module> candidates_;
  loader::Module home_;
  bool is_embedded_ = false;
  std::list<python::Interpreter> found_;  // never removed: another thread may be reading one
};

}  // namespace gpuleak::stack
