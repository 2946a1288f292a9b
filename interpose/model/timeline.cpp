#include "interpose/model/timeline.h"

#include <algorithm>

namespace gpuleak::model {
namespace {

void fill(ledger::Series& series, uint64_t elapsed, Usage value) {
  for (;;) {
    const uint64_t wanted = elapsed / series.interval;
    while (series.filled < std::min<uint64_t>(wanted, ledger::kSamples)) {
      series.bytes[series.filled] = value.bytes;
      series.counts[series.filled] = static_cast<uint32_t>(std::min<uint64_t>(value.count, UINT32_MAX));
      ledger::publish(series.filled, series.filled + 1);
    }
    if (wanted <= ledger::kSamples) return;
    for (size_t i = 0; i < ledger::kSamples / 2; ++i) {
      series.bytes[i] = series.bytes[2 * i + 1];
      series.counts[i] = series.counts[2 * i + 1];
    }
    series.filled = ledger::kSamples / 2;
    series.interval *= 2;
  }
}

}  // namespace

void Sampler::sample(ledger::Ledger& ledger, ledger::Timeline& timeline, uint64_t time) {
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
  const uint64_t interval = ledger::interval_after(elapsed);
  due_ = start + (elapsed / interval + 1) * interval;
}

}  // namespace gpuleak::model
