// All that one process records. It starts at the first use of CUDA and is never destroyed.
#pragma once
#include "interpose/checks/all.h"
#include "interpose/model/aliases.h"
#include "interpose/model/captures.h"
#include "interpose/model/graph_contexts.h"
#include "interpose/model/graph_memory.h"
#include "interpose/model/graph_operands.h"
#include "interpose/model/pool_places.h"
#include "interpose/model/primary_retains.h"
#include "interpose/model/vmm_memory.h"
#include "interpose/recorder/autograd_gate.h"
#include "interpose/recorder/chains.h"
#include "interpose/recorder/devices.h"
#include "interpose/recorder/own_pools.h"
#include "interpose/recorder/report_files.h"
#include "interpose/recorder/reserves.h"
#include "interpose/recorder/resident_memory.h"
#include "interpose/recorder/tests.h"
#include "interpose/recorder/threads.h"

namespace gpuleak::recorder {

class Recorder {
 public:
  // Null before the start, and in a forked child until it starts its own.
  static Recorder* current() {
    return place_.load(std::memory_order_acquire)->recorder.load(std::memory_order_acquire);
  }
  // Calls the loader, so no lock may be held. Null if memory has run out.
  static Recorder* start();
  static bool failed_to_start() { return place_.load()->settled && current() == nullptr; }
  // For the child of a fork, which must never touch its parent's ledger.
  static void forget();
  // Whether an ancestor had started CUDA before it forked this process.
  static bool forked_after_start();

  // False in the child of a vfork, which shares its memory.
  bool belongs_to_this_process() const;
  // Safe in a signal handler and in the child of a vfork.
  static void mark_ending(ledger::Ending ending, int status);
  // As safe. It is taken back if the exec fails.
  static void mark_exec(bool under_way);
  // Writes the report of a snapshot, and the line on stderr.
  void finish(const record::Process& process);
  // Brings what no hook sees up to date, before the ledger is judged.
  void catch_up();

  // A call went unrecorded, so even this process cannot tell what is held. It neither allocates nor locks.
  void mark_calls_missed(const char* cause) {
    why_calls_missed_ = cause;
    ledger.mark_incomplete(cause);
  }
  // Null if none was.
  const char* why_calls_missed() const { return why_calls_missed_; }

  // Differs from that of every recorder that this process inherited.
  const uint32_t generation;
  const bool tracks_tensors;
  std::atomic<uint32_t> code_unloads{0};  // counts the calls after which a kernel's handle may be another's
  const record::Identity identity;
  ReportFiles files;
  ledger::Ledger ledger;
  model::Tracker tracker;
  model::Aliases aliases;
  model::Captures captures;
  model::GraphContexts graph_contexts;
  model::GraphMemory graph_memory;
  model::GraphOperands graph_operands;
  model::PoolPlaces pool_places;
  model::VmmMemory vmm_memory;
  model::PrimaryRetains primary_retains;
  checks::All checks;
  stack::StackDepot stacks;
  Devices devices;
  Reserves reserves;
  ResidentMemory resident_memory;
  OwnPools own_pools;
  Threads threads;
  Tests tests;
  Chains chains;
  AutogradGate autograd_gate;

 private:
  struct Place {
    std::atomic<Recorder*> recorder{nullptr};
    std::atomic<bool> claimed{false};
    std::atomic<bool> settled{false};
  };

  explicit Recorder(bool libunwind);
  static Place& wiped_place();

  static Place plain_place_;
  static std::atomic<Place*> place_;
  static std::atomic<Recorder*> latest_;
  std::atomic<const char*> why_calls_missed_{nullptr};
  const Recorder* const inherited_;  // also keeps it reachable, for leak checkers
};

// Runs the recorder's own work so that the program notices nothing: no changed errno, no exception, no re-entry.
template <class Work>
[[gnu::always_inline]] inline void shielded(Recorder* recorder, Work&& work) {
  int& error = errno;
  const int error_before = error;
  this_thread.busy = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  try {
    work();
  } catch (const std::exception&) {
    if (recorder != nullptr) recorder->mark_calls_missed("the recorder ran out of memory");
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  this_thread.busy = false;
  error = error_before;
}

// For the program's calls that are not CUDA's. Without a recorder, or inside it, they do nothing.
template <class Work>
void with_recorder(Work work) {
  Recorder* recorder = Recorder::current();
  if (recorder != nullptr && !this_thread.busy) shielded(recorder, [&] { work(*recorder); });
}

// A text of the program's, as far as it is kept.
inline std::string_view as_name(const char* text) {
  constexpr size_t kLongestName = 256;
  return std::string_view(text != nullptr ? text : "").substr(0, kLongestName);
}

}  // namespace gpuleak::recorder
