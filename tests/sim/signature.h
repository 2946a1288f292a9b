// Lets a macro define an exported function from nothing but the name of the function that does its work.
// The export always declares eleven parameters: the real ones, then empty ones that are never read.
#pragma once
#include <cstddef>
#include <tuple>

namespace sim {

struct Unused {};

template <std::size_t Index, class... Real>
using PaddedParameter = std::tuple_element_t<
    Index, std::tuple<Real..., Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused>>;

}  // namespace sim

// NOLINTBEGIN(bugprone-macro-parentheses): `entry` is a type.
#define SIM_PARAMETERS(entry)                                                                         \
  entry::Parameter<0> a0, entry::Parameter<1> a1, entry::Parameter<2> a2, entry::Parameter<3> a3,     \
      entry::Parameter<4> a4, entry::Parameter<5> a5, entry::Parameter<6> a6, entry::Parameter<7> a7, \
      entry::Parameter<8> a8, entry::Parameter<9> a9, entry::Parameter<10> a10
// NOLINTEND(bugprone-macro-parentheses)
#define SIM_ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10

// Returns from the enclosing function unless the call succeeds.
#define SIM_TRY(call)                                      \
  do {                                                     \
    if (const auto sim_status = (call)) return sim_status; \
  } while (false)
