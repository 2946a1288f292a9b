#include "report/merge/memory_summary.h"

#include <algorithm>
#include <set>

#include "report/model/findings.h"
#include "report/model/site_totals.h"
#include "report/rules/rise.h"

namespace gpuleak::report {
namespace {

constexpr size_t kMostSites = 500;
constexpr size_t kMostSitesWithTimelines = 50;
constexpr size_t kMostGrowingSitesOfLine = 500;
constexpr uint64_t kShortRun = 3000;  // milliseconds
constexpr double kLeastUnexplainedRise = 32 << 20;

template <class Predicate>
Timeline bytes_over_time(const ProcessView& view, Predicate counts) {
  Curve total = empty_curve(view.record);
  for (const StackUsage& stack : view.usage) {
    if (counts(stack)) add(total, stack.curve);
  }
  return to_timeline(total.bytes, total.step, view.record);
}

Resource counted_as(const StackUsage& stack) { return counted_as(stack.resource, stack.device); }

Usage largest_of(const SiteUsage& site) { return larger(site.at_peak, site.at_end) ? site.at_peak : site.at_end; }

RankShare stack_share(const StackUsage& stack, const record::Process& process) {
  return {process.identity.rank.value_or(0), stack.at_peak, stack.at_end,
          to_timeline(stack.curve.bytes, stack.curve.step, process),
          to_timeline(stack.curve.count, stack.curve.step, process)};
}

// Keeps the chart of a growing line whole, however many stacks lead to it.
void add_to_sum(SiteUsage& sum, SiteUsage site) {
  if (sum.summed_stacks++ == 0) {
    Trace trace = *site.trace;
    const auto inner = trace.frames.first(trace.site ? *trace.site + 1 : 0);
    trace.frames = std::vector<Frame>(inner.begin(), inner.end());
    trace.truncated = true;
    sum.resource = site.resource;
    sum.trace = std::make_shared<const Trace>(std::move(trace));
  }
  add(sum.at_peak, site.at_peak);
  add(sum.at_end, site.at_end);
  add(sum.bytes, std::move(site.bytes));
  add(sum.count, std::move(site.count));
}

}  // namespace

void MemorySummary::add(const ProcessView& view, Process& process) {
  add_peaks(view);
  add_sites(view);
  for (const record::Device& device : view.record.devices) {
    if (device.uuid.empty() || !(device.used || device.opened)) continue;
    process.gpus.push_back(device.uuid);
    add_gpu(view, device);
  }
  process.gpu_bytes = bytes_over_time(view, [](const StackUsage& stack) { return occupies_gpu(counted_as(stack)); });
  process.pinned_bytes =
      bytes_over_time(view, [](const StackUsage& stack) { return counted_as(stack) == Resource::pinned_memory; });
  if (view.record.resident) process.resident_bytes = to_timeline(*view.record.resident, view.record);
}

void MemorySummary::add_peaks(const ProcessView& view) {
  for (const record::Peak& peak : view.record.peaks) {
    const auto known = peaks_.find(peak.resource);
    if (peak.usage == Usage() || (known != peaks_.end() && !larger(peak.usage, known->second.usage))) continue;
    std::vector<HeldAt> held;
    for (const StackUsage& stack : view.usage) {
      if (counted_as(stack) == peak.resource && stack.at_peak.count > 0)
        held.push_back({stack.origin, stack.resource, stack.at_peak});
    }
    peaks_[peak.resource] = {peak.resource, peak.usage, view.index, largest_holders(held)};
  }
}

void MemorySummary::add_sites(const ProcessView& view) {
  for (const StackUsage& stack : view.usage) {
    if (stack.at_peak.count == 0 && stack.at_end.count == 0) continue;
    const auto [entry, added] = site_positions_.try_emplace({stack.origin, counted_as(stack)}, sites_.size());
    if (added) sites_.push_back({counted_as(stack), stack.origin->trace, {}, {}, {}, {}});
    SiteUsage& site = sites_[entry->second];
    report::add(site.at_peak, stack.at_peak);
    report::add(site.at_end, stack.at_end);
    report::add(site.bytes, to_timeline(stack.curve.bytes, stack.curve.step, view.record));
    report::add(site.count, to_timeline(stack.curve.count, stack.curve.step, view.record));
    if (view.record.identity.rank) rank_shares_.add(sites_, entry->second, stack_share(stack, view.record));
  }
}

void MemorySummary::add_gpu(const ProcessView& view, const record::Device& device) {
  Gpu& gpu = gpus_[device.uuid];
  gpu.uuid = device.uuid;
  gpu.name = device.name;
  gpu.total_bytes = std::max(gpu.total_bytes, device.total_bytes);
  ++gpu.processes;
  keep_larger(gpu.driver_bytes, to_timeline(device.driver_used, view.record));
  report::add(gpu.tracked_bytes, bytes_over_time(view, [&](const StackUsage& stack) {
                return stack.device == device.ordinal && occupies_gpu(stack.resource);
              }));
  for (const record::Pool& pool : view.record.pools) {
    if (pool.device != device.ordinal || !row_of(pool.kind).library.empty()) continue;
    Timeline idle = to_timeline(pool.reserved, view.record);
    const Timeline used = bytes_over_time(view, [&](const StackUsage& stack) {
      return stack.device == device.ordinal && stack.resource == row_of(pool.kind).hands_out;
    });
    for (size_t i = 0; i < idle.values.size(); ++i) idle.values[i] -= std::min(idle.values[i], used.values[i]);
    gpu.idle_in_pools += std::ranges::max(idle.values);
    report::add(gpu.tracked_bytes, std::move(idle));
  }
}

void compare_with_driver(Gpu& gpu) {
  const Timeline& driver = gpu.driver_bytes;
  std::vector<uint64_t> unexplained;
  // The driver is asked only now and then, so its figure is compared with what was tracked when it changed.
  uint64_t tracked = 0;
  gpu.driver_peak = 0;
  for (size_t i = 0; i < driver.values.size(); ++i) {
    const uint64_t time = driver.start + i * driver.interval;
    const uint64_t used = driver.values[i];
    if (i == 0 || used != driver.values[i - 1]) {
      // It was asked at some time between these two.
      tracked = std::min(
          used, std::max(value_at(gpu.tracked_bytes, time - driver.interval), value_at(gpu.tracked_bytes, time)));
    }
    if (used > gpu.driver_peak) {
      gpu.driver_peak = used;
      gpu.tracked_at_driver_peak = tracked;
    }
    unexplained.push_back(used - tracked);
  }
  // A short run has about one figure from the driver, taken at no telling moment.
  if (driver.values.size() * driver.interval < kShortRun && !gpu.tracked_bytes.values.empty()) {
    gpu.tracked_at_driver_peak = std::min(gpu.driver_peak, std::ranges::max(gpu.tracked_bytes.values));
  }
  gpu.unexplained_bytes_per_second = 0;
  const double step = to_seconds(driver.interval * kNanosecondsPerMillisecond);
  if (const auto rise = find_rise(unexplained, step)) {
    // Rounding to the driver's pages makes the difference follow tracked growth a little.
    const double amount = rise->per_second * step * static_cast<double>(rise->last - rise->first);
    const double in_all =
        static_cast<double>(driver.values[rise->last]) - static_cast<double>(driver.values[rise->first]);
    if (amount >= kLeastUnexplainedRise && amount >= in_all / 4) gpu.unexplained_bytes_per_second = rise->per_second;
  }
}

void MemorySummary::finish(Report& report) {
  for (auto& [resource, peak] : peaks_) report.peaks.push_back(std::move(peak));
  for (auto& [uuid, gpu] : gpus_) {
    compare_with_driver(gpu);
    report.gpus.push_back(std::move(gpu));
  }
  std::ranges::stable_sort(sites_, larger, largest_of);
  const std::set<const Trace*> growing = growing_stacks(report);
  // Handles have no bytes and sort last, so each resource gets its own share.
  std::map<Resource, size_t> counts;
  std::map<std::string, size_t> growing_counts;
  std::map<std::string, SiteUsage> sums;
  for (SiteUsage& site : sites_) {
    const bool grows = growing.contains(site.trace.get());
    if (grows && ++growing_counts[line_of(site)] > kMostGrowingSitesOfLine) {
      SiteUsage& sum = sums[line_of(site)];
      add_to_sum(sum, std::move(site));
      continue;
    }
    const size_t position = grows ? 0 : ++counts[site.resource];
    if (position > kMostSitesWithTimelines) site.bytes = site.count = {};
    if (position <= kMostSites) report.sites.push_back(std::move(site));
  }
  for (auto& [line, sum] : sums) report.sites.push_back(std::move(sum));
  RankShares::limit(report, growing);
}

}  // namespace gpuleak::report
