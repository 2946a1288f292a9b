// A hooked function, and the real definitions behind it.
//
// One name can have several: the driver's, another preload's, or those of two releases of a library. So each row has a
// few lanes, each with an entry stub of its own and one real target. Lane 0's stub is the exported symbol.
#pragma once
#include <span>

#include "interpose/recorder/call.h"

namespace gpuleak::hooks {

constexpr size_t kLanes = 4;

enum class Binding : uint8_t {
  process,  // the export has one target
  caller,   // the export's target depends on who calls
};

struct Row {
  recorder::CallName name;
  Binding binding;
  bool per_thread_stream;
  std::array<std::atomic<void*>, kLanes> targets{};
};

// The stubs read this layout.
struct TableEntry {
  Row* row;
  const void* hook;  // points at the hook's address
};

std::span<const TableEntry> table();
// It calls nothing, so it serves before sanitizers have started.
const TableEntry* find_row(const char* name);

// Null if nothing defines the function.
void* resolve_target(Row& row, const void* caller);
inline void* target_of(Row& row, size_t lane, const void* caller) {
  void* target = row.targets[lane].load(std::memory_order_relaxed);
  return target != nullptr ? target : resolve_target(row, caller);
}

void* export_of(const TableEntry& entry);
// What to hand out in place of `real`.
void* wrap(const TableEntry& entry, void* real);
// Frees the lanes whose targets were unloaded.
void drop_unloaded_targets();
// With two releases of a library loaded, a tail call hides which one its caller meant. So this binds each importer to a
// lane of its own release. It does nothing unless modules were loaded since it last ran.
void separate_library_releases();

}  // namespace gpuleak::hooks
