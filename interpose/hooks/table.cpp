// Makes a hook of each row.
#include <algorithm>
#include <bit>

#include "interpose/adapters/pytorch.h"
#include "interpose/hooks/adapter_hooks.h"
#include "interpose/hooks/context_hooks.h"
#include "interpose/hooks/graph_hooks.h"
#include "interpose/hooks/library_hooks.h"
#include "interpose/hooks/lookup_hooks.h"
#include "interpose/hooks/memory_hooks.h"
#include "interpose/hooks/stubs.h"

namespace gpuleak::hooks {
namespace {

template <size_t kSize>
struct Name {
  constexpr Name(const char (&literal)[kSize]) { std::copy_n(literal, kSize, text); }  // NOLINT: a literal converts
  char text[kSize]{};
};

template <Name kName, class Signature, class Hook>
struct Entrance;

template <Name kName, class Status, class... Args, class Hook>
struct Entrance<kName, Status (*)(Args...), Hook> {
  static_assert((!std::is_floating_point_v<Args> && ...), "the lane travels in the first floating-point register");

  static Status enter(Args... args, LaneTag lane) {
    const void* origin = __builtin_return_address(0);
    auto* real = reinterpret_cast<Status (*)(Args...)>(target_of(row, std::bit_cast<uint64_t>(lane), origin));
    if (real == nullptr) return static_cast<Status>(Hook::kStatusIfUndefined);
    return Hook::template run<Hook>(row, origin, real, args...);
  }

  static constexpr auto kEnter = &enter;
  static inline constinit Row row{{kName.text}, Hook::kBinding, std::string_view(kName.text).ends_with("_ptsz")};
};

using enum Resource;

}  // namespace

#define ROW(name, signature, ...) \
  {&Entrance<name, signature, __VA_ARGS__>::row, &Entrance<name, signature, __VA_ARGS__>::kEnter},

extern "C" [[gnu::used]] constexpr TableEntry gpuleak_table[] = {
#include "interpose/hooks/rows.def"
};
static_assert(sizeof(TableEntry) == 16 && kLanes == 4 && kStubSize == 64, "stubs.cpp spells these out");

std::span<const TableEntry> table() { return gpuleak_table; }

}  // namespace gpuleak::hooks
