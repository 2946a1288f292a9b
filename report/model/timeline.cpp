#include "report/model/timeline.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace gpuleak::report {
namespace {

constexpr uint64_t kFinestStep = 16 * kNanosecondsPerMillisecond;
constexpr uint64_t kCurvePoints = 64;
constexpr uint64_t kTimelinePoints = 160;

uint64_t end_of(const Timeline& timeline) { return timeline.start + timeline.values.size() * timeline.interval; }

void coarsen(Timeline& timeline, uint64_t interval) {
  if (timeline.interval >= interval) return;
  Timeline coarse{timeline.start / interval * interval, interval, {}};
  for (size_t i = 0; i < timeline.values.size(); ++i) {
    const size_t index = (timeline.start + i * timeline.interval - coarse.start) / interval;
    coarse.values.resize(index + 1);
    coarse.values[index] = std::max(coarse.values[index], timeline.values[i]);
  }
  timeline = std::move(coarse);
}

template <class Operation>
void combine(Timeline& total, Timeline more, Operation operation) {
  if (more.values.empty()) return;
  if (total.values.empty()) {
    total = std::move(more);
    return;
  }
  const uint64_t span = std::max(end_of(total), end_of(more)) - std::min(total.start, more.start);
  const uint64_t interval = std::max({total.interval, more.interval, std::bit_ceil(span / kTimelinePoints)});
  coarsen(total, interval);
  coarsen(more, interval);
  if (more.start < total.start) std::swap(total, more);
  const size_t shift = (more.start - total.start) / interval;
  total.values.resize(std::max(total.values.size(), shift + more.values.size()));
  for (size_t i = 0; i < more.values.size(); ++i)
    total.values[shift + i] = operation(total.values[shift + i], more.values[i]);
}

}  // namespace

Curve empty_curve(const record::Process& process) {
  const uint64_t duration = duration_of(process);
  uint64_t step = kFinestStep;
  while (duration / step > kCurvePoints) step *= 2;
  const size_t points = duration / step + 1;  // the last one is past the end, and holds what was left
  return {step, std::vector<uint64_t>(points), std::vector<uint64_t>(points)};
}

void add(Curve& total, const record::Series& series) {
  for (size_t i = 0; i < total.bytes.size(); ++i) {
    const uint64_t taken =
        series.interval == total.step ? i + 1 : (i + 1) * total.step / std::max<uint64_t>(series.interval, 1);
    if (taken == 0 && !series.samples.empty()) continue;
    const Usage& value = taken - 1 < series.samples.size() ? series.samples[taken - 1] : series.last;
    total.bytes[i] += value.bytes;
    total.count[i] += value.count;
  }
}

void add(Curve& total, const Curve& more) {
  std::ranges::transform(total.bytes, more.bytes, total.bytes.begin(), std::plus<>());
  std::ranges::transform(total.count, more.count, total.count.begin(), std::plus<>());
}

Timeline to_timeline(const std::vector<uint64_t>& values, uint64_t step, const record::Process& process) {
  const uint64_t interval = step / kNanosecondsPerMillisecond;
  return {(process.start_unix_time / step + 1) * interval, interval, values};
}

Timeline to_timeline(const record::Series& bytes, const record::Process& process) {
  Curve curve = empty_curve(process);
  add(curve, bytes);
  return to_timeline(curve.bytes, curve.step, process);
}

void add(Timeline& total, Timeline more) { combine(total, std::move(more), std::plus<>()); }

void keep_larger(Timeline& total, Timeline more) {
  combine(total, std::move(more), [](uint64_t a, uint64_t b) { return std::max(a, b); });
}

bool is_within_bounds(const Timeline& timeline) {
  return timeline.values.empty() || (std::has_single_bit(timeline.interval) && timeline.interval <= (1ULL << 44) &&
                                     timeline.start < (1ULL << 52) && timeline.values.size() <= 4096);
}

uint64_t value_at(const Timeline& timeline, uint64_t time) {
  if (time < timeline.start || time >= end_of(timeline)) return 0;
  return timeline.values[(time - timeline.start) / timeline.interval];
}

}  // namespace gpuleak::report
