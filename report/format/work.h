// What is said of the GPU's work on a resource. Ledgers store these numbers: append, never reorder.
#pragma once
#include <cstdint>

#include "report/format/names.h"

namespace gpuleak {

enum class WorkKind : uint8_t { none, allocation, kernel, copy, memset, graph };

// Why a value that looks like a resource may be no use of it.
enum class Doubt : uint8_t {
  none,
  in_struct,        // a word of a struct, though one that always was null or live
  unlearned,        // a word of a struct that may be padding or an unused slot
  range_end,        // it is also the end of what an earlier argument points into
  range_base,       // it is also the start of a pool, or of a reserved range of which other parts are mapped
  number,           // textures and surfaces are known by small numbers
  reuse_in_struct,  // it is the pointer of the memory's next owner that lies in a struct
};

enum class StreamKind : uint8_t { none, created, legacy, per_thread };

// The driver and the runtime use the same numbers for these results.
constexpr bool is_gpu_fault(int32_t result) {
  constexpr int32_t kIllegalAddress = 700;
  constexpr int32_t kMisalignedAddress = 716;
  constexpr int32_t kInvalidAddressSpace = 717;
  constexpr int32_t kLaunchFailed = 719;
  return result == kIllegalAddress || result == kMisalignedAddress || result == kInvalidAddressSpace ||
         result == kLaunchFailed;
}

constexpr bool is_due_to_capture(int32_t result) {
  constexpr int32_t kUnsupported = 900;
  constexpr int32_t kWrongThread = 908;
  return result >= kUnsupported && result <= kWrongThread;
}

template <>
struct Names<WorkKind> {
  static constexpr auto all =
      std::to_array<std::string_view>({"none", "allocation", "kernel", "copy", "memset", "graph"});
};

template <>
struct Names<Doubt> {
  static constexpr auto all = std::to_array<std::string_view>(
      {"none", "in-struct", "unlearned", "range-end", "range-base", "number", "reuse-in-struct"});
};

template <>
struct Names<StreamKind> {
  static constexpr auto all = std::to_array<std::string_view>({"none", "created", "legacy", "per-thread"});
};

}  // namespace gpuleak
