// What can be acquired and released. resources.def has one row for each; this says what the columns mean.
#pragma once
#include <cstdint>

#include "report/format/names.h"

namespace gpuleak {

enum class Resource : uint8_t {
#define RESOURCE(identifier, ...) identifier,
#include "report/format/resources.def"
#undef RESOURCE
};

struct ReleaseCalls {
  std::string_view driver{};
  std::string_view runtime{};  // where the runtime has a call of its own
};

// What the value is that a program holds for a resource.
enum class KnownBy : uint8_t {
  handle,              // an address in the process, which a resource of another kind may have too
  pointer,             // from one address space, so no two such resources have it at once, whatever their kinds
  number_per_context,  // a small number, which each context hands out for itself
  number_per_library,  // a handle, or a small number that each release of a library hands out for itself
  other,               // it says nothing about a value that was given to a call for another kind
};

struct ResourceRow {
  std::string_view name;
  std::string_view noun;
  std::string_view acquired = "created";
  std::string_view released = "destroyed";
  ReleaseCalls release{};                // report/model/releases.cpp has those that depend on the acquiring call
  std::string_view peak_word{};          // names its peak in the verdict; without one it is left out
  std::string_view usual_because{};      // why holding any number until the exit is no fault, if it is none
  bool is_memory = false;                // its amount is a size, not a number of things
  bool occupies_gpu = false;             // in its own right: not inside another allocation, nor a view of one
  bool in_pool = false;                  // a piece of a pool: its caller's to release, and inside another's bytes
  bool one_per_process = false;          // programs rightly leave one to the exit, and the runtime has its own
  bool one_per_peer = false;             // so there are more in a larger job
  bool bookkeeping = false;              // costs next to nothing, or is counted elsewhere: summaries leave it out
  bool used_by_library_threads = false;  // so a reset that takes it away can crash a library
  bool addressable_on_host = false;
  bool has_contents = false;  // a library hands it out, and what the library acquires for it lies inside it

  // For the recorder.
  KnownBy known_by = KnownBy::handle;
  bool survives_reset = false;      // unless the hook of its acquiring call says otherwise
  bool checked_on_use = false;      // launches, copies and waits look whether it is dead
  bool counted = false;             // acquiring it again adds a reference
  bool plumbing = false;            // it is not work for its GPU, nor part of a library's handle
  bool takes_host_memory = false;   // so getting it is no retry of a failed allocation on the GPU
  bool only_address_space = false;  // it takes no memory, and programs probe for it by asking for too much
  bool release_waits = false;       // for all work of the GPU, unless it is a release in a stream
  bool maps_other_memory = false;   // which is counted as its own resource

  // Whether a pointer into its bytes refers to it too.
  [[nodiscard]] constexpr bool has_extent() const {
    return is_memory || known_by == KnownBy::pointer || takes_host_memory || only_address_space || maps_other_memory;
  }
};

inline constexpr auto kResourceTable = std::to_array<ResourceRow>({
#define RESOURCE(identifier, ...) {__VA_ARGS__},
#include "report/format/resources.def"
#undef RESOURCE
});

constexpr size_t kResourceKinds = kResourceTable.size();

template <>
struct Names<Resource> {
  static constexpr auto all = names_in_table(kResourceTable);
};

constexpr const ResourceRow& row_of(Resource resource) { return kResourceTable[static_cast<size_t>(resource)]; }

constexpr bool occupies_gpu(Resource resource) { return row_of(resource).occupies_gpu; }

// Whether its bytes are part of those of the library's object that it lies inside.
constexpr bool adds_to_object(Resource resource) {
  return occupies_gpu(resource) || resource == Resource::pinned_memory;
}

// In place of a GPU's ordinal, for a pool or a VMM allocation that lies in host memory.
constexpr int16_t kOnHost = -2;

// The resource whose peak and totals it adds to.
constexpr Resource counted_as(Resource resource, int32_t device) {
  return device == kOnHost && occupies_gpu(resource) ? Resource::pinned_memory : resource;
}

constexpr bool is_always_usual(Resource resource) { return !row_of(resource).usual_because.empty(); }

// Whether one call stack may hold so many at the exit without a fault.
constexpr bool is_usual_at_exit(Resource resource, uint64_t count) {
  return is_always_usual(resource) || (row_of(resource).one_per_process && count == 1);
}

}  // namespace gpuleak
