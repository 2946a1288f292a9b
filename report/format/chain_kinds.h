// How a Python program keeps a tensor or array. `unknown`: the search was cut short; `none`: no object has it.
#pragma once
#include <cstdint>

#include "report/format/names.h"

namespace gpuleak {

// Ledgers store its number: append, never reorder. interpose/holders/search/chains.py gives the names.
enum class ChainKind : uint8_t {
  unknown,
  none,
  name,
  collection,
  graph,
  cycle,
  exception,
  memo,
  fixture,
  native,
  gradient
};

template <>
struct Names<ChainKind> {
  static constexpr auto all =
      std::to_array<std::string_view>({"unknown", "none", "name", "collection", "graph", "cycle", "exception", "memo",
                                       "fixture", "native", "gradient"});
};

}  // namespace gpuleak
