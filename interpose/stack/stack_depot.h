// Takes the calling thread's stack, native and Python, as cheaply as it can.
#pragma once
#include <memory>
#include <optional>

#include "interpose/stack/interpreter_finder.h"
#include "interpose/stack/module_map.h"
#include "interpose/stack/python_memo.h"
#include "interpose/stack/stack_store.h"

namespace gpuleak::stack {

constexpr size_t kMostFrames = 128;
constexpr size_t kMostOwnFrames = 16;

// One thread's caches, and buffers that would not fit a small stack.
struct Workspace {
  struct Recent {
    StackStore::Parts parts{};
    Id stack = 0;
  };
  struct RecentPython {
    uint64_t digest = 0;
    Id frames = 0;
  };

  uint64_t unloads_seen = 0;
  bool met_cell = false;  // a stack has passed through a notebook's cell, whose text is in no file
  StackMemo memo;
  std::unique_ptr<PythonMemo> python_memo;  // only a thread that runs Python needs one
  std::array<Recent, 256> recent;
  std::map<StackStore::Parts, Id> displaced;  // from `recent`, so that two busy stacks never need the store's lock
  std::array<RecentPython, 128> recent_python;
  std::array<void*, kMostFrames + kMostOwnFrames> addresses{};
  std::vector<ledger::NativeFrame> frames;
  std::array<python::RawFrame, kMostFrames> python_frames{};
  std::array<const void*, kMostFrames> codes{};
  python::FrameTrail trail;
};

class StackDepot {
 public:
  StackDepot(ledger::Ledger& ledger, StackStore::Limit limit)
      : ledger_(ledger), python_(ledger), modules_(ledger), store_(ledger, std::move(limit)) {}

  // `call` is the text that names the hooked function. `lent_frames` serve a thread that runs no Python.
  [[gnu::noinline]] Id capture(Workspace& workspace, Id call, Id lent_frames = 0);
  // This thread's, or 0.
  Id python_frames(Workspace& workspace);
  const python::Interpreter* interpreter() const { return python_.interpreter(); }
  // Null if that interpreter lacks it.
  void* python_symbol(const char* name) { return python_.function(name); }
  bool python_is_ending() const { return python_.interpreter() != nullptr && python_.interpreter()->is_ending(); }
  // Other code may now be loaded at remembered addresses.
  void forget_addresses() { ++unloads_; }
  void forget_unloaded_python() { python_.survey(); }

 private:
  [[gnu::noinline]] Id capture_with_python(Workspace& workspace, Id call, Id lent_frames, const void* frame,
                                           const python::Interpreter& interpreter);
  Id native_frames(Workspace& workspace, const void* frame);
  Id join(Workspace& workspace, Id call, Id native, Id python);
  [[gnu::noinline]] Id unwind_and_remember(Workspace& workspace, const void* frame);
  Id intern_native(Workspace& workspace, std::span<void* const> addresses);
  [[gnu::noinline]] Id capture_python(Workspace& workspace, const python::Interpreter& interpreter);
  [[gnu::noinline]] void replace_recent(Workspace& workspace, Workspace::Recent& recent,
                                        const StackStore::Parts& parts);

  ledger::Ledger& ledger_;
  std::atomic<uint64_t> unloads_{0};
  InterpreterFinder python_;
  ModuleMap modules_;
  StackStore store_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Id> python_digests_;
};

}  // namespace gpuleak::stack
