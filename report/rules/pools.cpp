#include "report/rules/pools.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/rules/rules.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

uint64_t later_median(const record::Series& series, const record::Process& process) {
  Curve curve = empty_curve(process);
  add(curve, series);
  const std::span later = std::span(curve.bytes).subspan(curve.bytes.size() / 2);
  std::ranges::sort(later);
  return later[later.size() / 2];
}

bool is_made_of(const record::Pool& pool, const StackUsage& stack) {
  const PoolKindRow& row = row_of(pool.kind);
  if (stack.device != pool.device) return false;
  if (row.library.empty()) return stack.resource == row.hands_out;
  return is_pool_block(stack) && occupies_gpu(stack.resource) && stack.origin->pool->name == row.library;
}

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

uint64_t most_of(const StackUsage& stack) { return std::max(stack.at_peak.bytes, stack.at_end.bytes); }

}  // namespace

bool is_pool_block(const StackUsage& stack) {
  return stack.origin->pool != nullptr && adds_to_object(stack.resource) && !is_piece(*stack.origin, stack.resource);
}

bool is_seen_into(const StackUsage& block, const ProcessView& view) {
  if (block.has_pieces) return true;
  // A framework has one pool on each side, while a program can have many of an allocator's.
  if (block.origin->pool == nullptr || block.origin->pool != block.origin->library) return false;
  const auto is_on_host = [](const StackUsage& stack) { return row_of(stack.resource).takes_host_memory; };
  return std::ranges::any_of(view.usage, [&](const StackUsage& other) {
    const bool is_heard = other.has_pieces || (other.resource == Resource::pool_memory && view.record.tensors_tracked);
    return is_heard && other.origin->pool == block.origin->pool && is_on_host(other) == is_on_host(block);
  });
}

bool is_mostly_idle(const StackUsage& block, const ProcessView& view) {
  return is_pool_block(block) && std::ranges::any_of(view.record.pools, [&](const record::Pool& pool) {
           return is_made_of(pool, block) && pool.peak.reserved / 2 > pool.peak.used;
         });
}

PoolUsage usual_usage(const record::Pool& pool, const record::Process& process) {
  return {later_median(pool.reserved, process), later_median(pool.used, process)};
}

std::string how_to_look(const Library& pool, const record::Process& process) {
  std::string advice = pool.pool_advice.empty() ? "gpuleak has no way into it" : pool.pool_advice;
  if (!process.pools_tracked) return advice;
  const std::string_view rest = without_suffix(without_suffix(advice, "run with --pools"), ", and ");
  return fmt::format("nothing was heard from it in spite of --pools{}{}", rest.empty() ? "" : "; ", rest);
}

void observe_idle_pools(const ProcessView& view, Observations& out) {
  constexpr uint64_t kLeastIdle = 256 << 20;
  for (const record::Pool& pool : view.record.pools) {
    PoolUsage usual = usual_usage(pool, view.record);
    // One that fragments goes on growing while its use does not.
    if (pool.reserved.last.bytes / 2 > pool.peak.used) usual.reserved = pool.reserved.last.bytes;
    if (usual.reserved / 2 < usual.used || usual.reserved - usual.used < kLeastIdle) continue;
    const StackUsage* largest = nullptr;
    for (const StackUsage& stack : view.usage) {
      if (is_made_of(pool, stack) && (largest == nullptr || most_of(stack) > most_of(*largest))) largest = &stack;
    }
    if (largest == nullptr) continue;
    const PoolKindRow& row = row_of(pool.kind);
    Observation idle = observe(Kind::idle_pool, largest->resource, *largest->origin, view);
    idle.usage = {1, usual.reserved - usual.used};
    idle.gpu = view.gpu_uuid(pool.device);
    idle.notes.push_back(fmt::format("{} had {} reserved for {} in use, or {} at the most", row.title,
                                     format_bytes(usual.reserved), format_bytes(usual.used),
                                     format_bytes(pool.peak.used)));
    idle.help = fmt::format("{} gives the idle part back", row.trim);
    out.push_back(std::move(idle));
  }
}

// What a pool holds is no leak of the line that happened to make it grow.
void excuse_pools(const ProcessView& view, Observations& out) {
  const bool pieces_leak = std::ranges::any_of(out, [](const Observation& leak) {
    return leak.kind == Kind::leak && leak.resource == Resource::pool_piece && leak.severity != Severity::note;
  });
  if (!pieces_leak) return;
  const auto holds_pieces = [&](const Observation& leak) {
    return std::ranges::any_of(view.usage, [&](const StackUsage& stack) {
      if (!stack.has_pieces || stack.at_end.count == 0) return false;
      if (stack.origin == leak.at) return stack.resource == leak.resource;
      return leak.at->pool != nullptr && leak.at->pool == stack.origin->pool && leak.usage.bytes == 0;
    });
  };
  for (Observation& leak : out) {
    if (leak.kind != Kind::leak || leak.severity == Severity::note || !holds_pieces(leak)) continue;
    leak.severity = Severity::note;
    leak.excuse = Excuse::pool_in_use;
    leak.notes.clear();
    leak.help = "release the pool's leaked pieces first: they may be what keeps it";
  }
}

}  // namespace gpuleak::report
