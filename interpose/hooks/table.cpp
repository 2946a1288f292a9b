// Makes the rows, each with the function that its stubs jump to.
#include "interpose/adapters/all.h"
#include "interpose/hooks/adapter_hooks.h"
#include "interpose/hooks/callback_hooks.h"
#include "interpose/hooks/capture_hooks.h"
#include "interpose/hooks/context_hooks.h"
#include "interpose/hooks/graph_hooks.h"
#include "interpose/hooks/library_hooks.h"
#include "interpose/hooks/lookup_hooks.h"
#include "interpose/hooks/memory_hooks.h"
#include "interpose/hooks/order_hooks.h"
#include "interpose/hooks/pool_hooks.h"
#include "interpose/hooks/replay_hooks.h"
#include "interpose/hooks/stubs.h"
#include "interpose/hooks/vmm_hooks.h"
#include "interpose/hooks/work_hooks.h"

namespace gpuleak::hooks {
namespace {

template <class Status, class... Args>
auto unused_registers(Status (*)(Args...))
    -> std::make_index_sequence<(kRegistersBeforeTag - ... - size_t{std::is_floating_point_v<Args>})>;

template <size_t>
using Unused = double;

// Rows with the same signature and hook share one.
template <class Signature, class Hook, class = decltype(unused_registers(Signature{}))>
struct Entrance;

template <class Status, class... Args, class Hook, size_t... kUnused>
struct Entrance<Status (*)(Args...), Hook, std::index_sequence<kUnused...>> {
  static Status enter(Args... args, Unused<kUnused>... /*unused*/, LaneTag tag) {
    const void* origin = __builtin_return_address(0);
    Row& row = row_at(tag);
    void* target = lane_of(tag).load(std::memory_order_relaxed);
    if (target == nullptr && (target = resolve_target(row, origin)) == nullptr) [[unlikely]]
      return static_cast<Status>(Hook::kStatusIfUndefined);
    return Hook::template run<Hook>(row, origin, reinterpret_cast<Status (*)(Args...)>(target), args...);
  }

  static constexpr auto kEnter = &enter;

  static constexpr Row row(const char* name) {
    return {
        .entrance = &kEnter,
        .name = {name},
        .binding = Hook::kBinding,
        .effect = Hook::kEffect,
        .resource = Hook::kResource,
        .housekeeping = Hook::kHousekeeping,
        .per_thread_stream = std::string_view(name).ends_with("_ptsz") || std::string_view(name).ends_with("_ptds")};
  }
};

using enum Resource;

}  // namespace

extern "C" {
[[gnu::used]] constinit Row gpuleak_rows[] = {
#define ROW(name, signature, ...) Entrance<signature, __VA_ARGS__>::row(name),
#include "interpose/hooks/rows.def"
};
}

std::span<Row> table() { return gpuleak_rows; }

}  // namespace gpuleak::hooks
