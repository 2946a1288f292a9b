// Whether the program still had a pointer or handle to a resource when it ended, and where.
#pragma once
#include <cstdint>

#include "report/format/names.h"

namespace gpuleak {

// Ledgers store the numbers of both: append, never reorder.
enum class Reach : uint8_t { unknown, lost, referenced };
enum class Root : uint8_t { none, local_static, thread_variable, global, stack };

template <>
struct Names<Reach> {
  static constexpr auto all = std::to_array<std::string_view>({"unknown", "lost", "referenced"});
};

template <>
struct Names<Root> {
  static constexpr auto all = std::to_array<std::string_view>({"none", "static", "thread-local", "global", "stack"});
};

}  // namespace gpuleak
