#include "report/merge/pool_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/rules/pools.h"

namespace gpuleak::report {

void add(std::vector<Pool>& total, Pool more) {
  const auto known = std::ranges::find(total, more.kind, &Pool::kind);
  if (known == total.end()) return total.push_back(std::move(more));
  known->peak = {known->peak.reserved + more.peak.reserved, known->peak.used + more.peak.used};
  add(known->reserved, std::move(more.reserved));
  add(known->used, std::move(more.used));
}

void add(std::vector<UncheckedPool>& total, UncheckedPool more) {
  const auto known = std::ranges::find(total, more.library, &UncheckedPool::library);
  if (known == total.end()) return total.push_back(std::move(more));
  known->bytes += more.bytes;
}

void PoolSummary::add(const ProcessView& view) {
  for (const record::Pool& pool : view.record.pools) {
    report::add(pools_,
                {pool.kind, pool.peak, to_timeline(pool.reserved, view.record), to_timeline(pool.used, view.record)});
  }
  looked_ |= view.record.pools_tracked && !view.record.ends_with_check;
  for (const StackUsage& stack : view.usage) {
    if (!is_piece(*stack.origin, stack.resource)) continue;
    heard_ = true;
    const Library* pool = stack.origin->pool;
    if (view.record.pools_tracked && pool != nullptr && !pool->pool_switch.empty()) turned_off_.insert(pool);
  }
  add_unchecked(view);
}

void PoolSummary::add_unchecked(const ProcessView& view) {
  // Every framework has a little pinned memory for its own copies.
  constexpr uint64_t kLeastPinned = 32 << 20;
  struct Held {
    uint64_t at_peak = 0;
    uint64_t at_end = 0;
  };
  std::map<std::pair<const Library*, bool>, Held> pools;
  for (const StackUsage& stack : view.usage) {
    if (!is_pool_block(stack) || is_seen_into(stack, view)) continue;
    Held& held = pools[{stack.origin->pool, occupies_gpu(stack.resource)}];
    held.at_peak += stack.at_peak.bytes;
    held.at_end += stack.at_end.bytes;
    // It may have come and gone beside the peak.
    if (stack.at_peak.count == 0 && stack.at_end.count == 0) held.at_peak += std::ranges::max(stack.curve.bytes);
  }
  for (const auto& [key, held] : pools) {
    const auto [library, on_gpu] = key;
    const uint64_t bytes = std::max(held.at_peak, held.at_end);
    if (bytes > (on_gpu ? 0 : kLeastPinned))
      report::add(unchecked_, {library->name, bytes, how_to_look(*library, view.record)});
  }
}

void PoolSummary::finish(Report& report, std::set<std::string>& remarks) {
  if (looked_ && !heard_ && unchecked_.empty())
    remarks.insert("--pools was given, but nothing was heard from any pool");
  for (const Library* library : turned_off_) {
    remarks.insert(fmt::format("{}'s own pool was off, so that its pieces could be seen ({})", library->name,
                               library->pool_switch));
  }
  std::ranges::sort(unchecked_, {}, [](const UncheckedPool& pool) { return std::pair(~pool.bytes, pool.library); });
  report.pools = std::move(pools_);
  report.unchecked = std::move(unchecked_);
}

}  // namespace gpuleak::report
