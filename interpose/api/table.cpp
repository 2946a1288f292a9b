// Makes a hook of each row.
#include <algorithm>
#include <bit>

#include "interpose/api/context_rules.h"
#include "interpose/api/graph_rules.h"
#include "interpose/api/library_rules.h"
#include "interpose/api/lookup_rules.h"
#include "interpose/api/memory_rules.h"
#include "interpose/api/stubs.h"
#include "interpose/api/tensors.h"

namespace gpuleak::api {
namespace {

template <size_t kSize>
struct Name {
  constexpr Name(const char (&literal)[kSize]) { std::copy_n(literal, kSize, text); }  // NOLINT: a literal converts
  char text[kSize]{};
};

template <Name kName, class Signature, class Rule>
struct Hook;

template <Name kName, class Status, class... Args, class Rule>
struct Hook<kName, Status (*)(Args...), Rule> {
  static_assert((!std::is_floating_point_v<Args> && ...), "the lane travels in the first floating-point register");

  static Status enter(Args... args, LaneTag lane) {
    const void* origin = __builtin_return_address(0);
    auto* real = reinterpret_cast<Status (*)(Args...)>(target_of(row, std::bit_cast<uint64_t>(lane), origin));
    if (real == nullptr) return static_cast<Status>(Rule::kStatusIfUndefined);
    return Rule::template run<Rule>(row, origin, real, args...);
  }

  static constexpr auto kEnter = &enter;
  static inline constinit Row row{{kName.text}, Rule::kScope, std::string_view(kName.text).ends_with("_ptsz")};
};

using enum Resource;

}  // namespace

#define ROW(name, signature, ...) \
  {&Hook<name, signature, __VA_ARGS__>::row, &Hook<name, signature, __VA_ARGS__>::kEnter},

extern "C" [[gnu::used]] constexpr TableEntry gpuleak_table[] = {
#include "interpose/api/rows.def"
};
static_assert(sizeof(TableEntry) == 16 && kLanes == 4 && kStubSize == 64, "stubs.cpp spells these out");

std::span<const TableEntry> table() { return gpuleak_table; }

}  // namespace gpuleak::api
