// A hooked function, and the real definitions behind it.
//
// One name can have several: the driver's, another preload's, or those of two releases of a library. So each row has a
// few lanes, each with an entry stub of its own and one real target. Lane 0's stub is the exported symbol.
#pragma once
#include <span>

#include "interpose/loader/modules.h"
#include "interpose/recorder/call.h"

namespace gpuleak::hooks {

constexpr size_t kLanes = 4;

enum class Binding : uint8_t {
  process,  // the export has one target
  caller,   // the export's target depends on who calls
};

enum class Effect : uint8_t {
  uses,      // what is held stays as it was
  acquires,  // one resource, of the hook's kResource
  releases,  // its first argument
  other,
};

// What every hook states. It also has a `run`, which takes the row, the caller, the real function and the arguments.
struct BasicHook {
  static constexpr Binding kBinding = Binding::process;
  static constexpr int kStatusIfUndefined = 0;
  static constexpr Effect kEffect = Effect::other;
  static constexpr Resource kResource = Resource::unknown;
  // The runtime makes this call itself at exit, also in a forked child.
  static constexpr bool kHousekeeping = false;
};

// One cache line, whose layout the stubs know.
struct alignas(64) Row {
  std::array<std::atomic<void*>, kLanes> targets{};
  const void* entrance;  // points at the address that the stubs jump to
  recorder::CallName name;
  Binding binding;
  Effect effect;
  Resource resource;
  bool housekeeping;
  bool per_thread_stream;
};

std::span<Row> table();
// It calls nothing, so it serves before sanitizers have started.
Row* find_row(const char* name);
// The places in the table of the rows whose names begin so.
std::span<const uint16_t> rows_starting_with(const char* name);

// Null if nothing defines the function.
void* resolve_target(Row& row, const void* caller);

void* export_of(const Row& row);
// What to hand out in place of `real`.
void* wrap(Row& row, void* real);
// Frees the lanes whose targets were unloaded.
void drop_unloaded_targets();
// With two releases of a library loaded, a tail call hides which one its caller meant. So this binds each importer to a
// lane of its own release. It does nothing unless modules were loaded since it last ran.
void separate_library_releases(loader::Generation now);

}  // namespace gpuleak::hooks
