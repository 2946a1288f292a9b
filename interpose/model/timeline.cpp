#include "interpose/model/timeline.h"

#include <algorithm>

namespace gpuleak::model {
namespace {

// Each sample is taken late, by its own part of an interval. On an even grid, a loop whose period nearly divides the
// interval is met a little later each time, and its sawtooth reads as one long rise. All sites share these moments.
uint64_t scatter(uint64_t index, uint64_t interval) { return mix(mix(interval + index) ^ index) >> 16; }

uint64_t moment_of(uint64_t index, uint64_t interval) {
  return (index + 1) * interval + interval / 1024 * (scatter(index, interval) % 1024);
}

uint64_t next_moment(uint64_t elapsed) {
  const uint64_t interval = ledger::interval_after(elapsed);
  const uint64_t passed = elapsed / interval;
  const uint64_t pending = passed > 0 ? moment_of(passed - 1, interval) : 0;
  return pending > elapsed ? pending : (passed + 1) * interval;
}

void fill(ledger::Series& series, uint64_t elapsed, Usage value) {
  for (;;) {
    const uint64_t wanted = elapsed / series.interval;
    while (series.filled < ledger::kSamples && moment_of(series.filled, series.interval) <= elapsed) {
      series.bytes[series.filled] = value.bytes;
      series.counts[series.filled] = static_cast<uint32_t>(std::min<uint64_t>(value.count, UINT32_MAX));
      ledger::publish(series.filled, series.filled + 1);
    }
    if (wanted <= ledger::kSamples) return;
    for (size_t i = 0; i < ledger::kSamples / 2; ++i) {
      const size_t kept = std::min<size_t>(2 * i + 1 + scatter(i, 2 * series.interval) % 2, ledger::kSamples - 1);
      series.bytes[i] = series.bytes[kept];
      series.counts[i] = series.counts[kept];
    }
    series.filled = ledger::kSamples / 2;
    series.interval *= 2;
  }
}

}  // namespace

[[gnu::noinline]] void Sampler::sample(ledger::Ledger& ledger, ledger::Timeline& timeline, uint64_t time) {
  const uint64_t start = ledger.header().start_time;
  const uint64_t elapsed = std::max(time, start) - start;
  if (series_ == nullptr && timeline.now != Usage{}) {
    const auto series = ledger.append(ledger::Series{{}, ledger::kFirstInterval, 0, {}, {}});
    series_ = series.record;
    fill(*series_, timeline.sampled, {});
    ledger::publish(timeline.series, series.id);
  }
  if (series_ != nullptr) fill(*series_, elapsed, timeline.now);
  timeline.sampled = elapsed;
  due_ = start + next_moment(elapsed);
}

}  // namespace gpuleak::model
