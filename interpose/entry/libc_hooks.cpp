// The functions of libc that tell the recorder something: a process ends, memory is unmapped, code is unloaded,
// Kokkos or NVTX looks for a tool.
#include <unistd.h>

#include "interpose/adapters/kokkos.h"
#include "interpose/adapters/nvtx.h"
#include "interpose/entry/export.h"
#include "interpose/hooks/row.h"
#include "interpose/loader/lookup.h"
#include "interpose/loader/modules.h"

using gpuleak::ledger::Ending;
using gpuleak::loader::NextDefinition;
using gpuleak::recorder::Recorder;
using gpuleak::recorder::this_thread;

namespace {

template <class... Args>
[[noreturn]] void end_with(const char* name, Ending ending, int status, Args... args) {
  Recorder::mark_ending(ending, status);
  NextDefinition<void(Args...)>(name).get()(args...);
  __builtin_unreachable();
}

// Forked children end so, and the search would cost each of them several page faults.
constinit NextDefinition<void(int)> next_exit("_exit");
[[gnu::constructor]] void find_next_exit() { next_exit.get(); }

[[gnu::noinline]] void tell_of_unmapping(uint64_t start, uint64_t end) {
  static constinit gpuleak::recorder::CallName name{"munmap"};
  gpuleak::recorder::Call call(name);
  call.record([&] { call.tell(gpuleak::checks::HostMemoryUnmapped{start, end}); });
}

bool overlaps_registration(uint64_t start, uint64_t end) {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr || this_thread.busy || recorder->tracker.registrations().empty()) return false;
  bool overlaps = false;
  gpuleak::recorder::shielded(
      recorder, [&] { overlaps = recorder->tracker.registrations().first_overlap(start, end).has_value(); });
  return overlaps;
}

}  // namespace

// These may run in a signal handler or in the child of a vfork, so they only mark the ledger.
GPULEAK_EXPORT void _exit(int status) {
  Recorder::mark_ending(Ending::exited, status);
  next_exit.get()(status);
  __builtin_unreachable();
}
GPULEAK_EXPORT void _Exit(int status) noexcept { end_with("_Exit", Ending::exited, status, status); }
GPULEAK_EXPORT void quick_exit(int status) noexcept { end_with("quick_exit", Ending::exited, status, status); }
GPULEAK_EXPORT void abort() noexcept { end_with("abort", Ending::aborted, 0); }
GPULEAK_EXPORT [[noreturn]] void __assert_fail(const char* condition, const char* file, unsigned line,
                                               const char* function) noexcept {
  end_with("__assert_fail", Ending::aborted, 0, condition, file, line, function);
}

GPULEAK_EXPORT int munmap(void* address, size_t size) noexcept {
  static constinit NextDefinition<int(void*, size_t)> next("munmap");
  const auto start = reinterpret_cast<uint64_t>(address);
  // Asked before and after: another thread may map and register the range at once, and a registration cache that
  // watches munmap lets go during the call.
  const bool was_registered = overlaps_registration(start, start + size);
  const int status = next.get()(address, size);
  if (was_registered && status == 0) tell_of_unmapping(start, start + size);
  return status;
}

GPULEAK_EXPORT int dlclose(void* handle) noexcept {
  static constinit NextDefinition<int(void*)> next("dlclose");
  const auto unloads = gpuleak::loader::generation().unloads;
  const int status = next.get()(handle);
  if (gpuleak::loader::generation().unloads == unloads) return status;
  Recorder* recorder = Recorder::current();
  if (recorder != nullptr) recorder->stacks.forget_addresses();
  if (this_thread.busy) return status;
  gpuleak::recorder::shielded(recorder, [&] {
    if (recorder != nullptr) recorder->stacks.forget_unloaded_python();
    gpuleak::hooks::drop_unloaded_targets();
  });
  return status;
}

// Setting the variable instead would show in every program's environment, and in its children's.
GPULEAK_EXPORT char* getenv(const char* name) noexcept {
  static constinit NextDefinition<char*(const char*)> next("getenv");
  char* value = next.get()(name);
  if (value != nullptr) return value;
  if (gpuleak::loader::compare(name, gpuleak::adapters::kNvtxToolVariable) == 0) return gpuleak::adapters::nvtx_tool();
  if (gpuleak::loader::compare(name, gpuleak::adapters::kKokkosToolsVariable) != 0) return nullptr;
  return gpuleak::adapters::kokkos_tool_for(__builtin_return_address(0));
}

// AddressSanitizer refuses to run unless it is the first library, for fear of a preload that replaces malloc.
GPULEAK_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
