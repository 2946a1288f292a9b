// Follows the least that a site holds from one of its steps to the next. A step is an acquisition that comes after
// some progress, so a site that has stopped acquiring keeps its history whole, however long the program goes on.
#pragma once
#include "interpose/model/progress.h"

namespace gpuleak::model {

class TrendKeeper {
 public:
  // Before each change of what the site holds.
  void catch_up(ledger::Trend& trend, const record::Progress& now, Usage held) {
    if (now.calls <= trend.changed.calls) return;
    trend.changed = now;
    trend.before_change = held;
    lower_floor(held);
  }

  void acquired(ledger::Ledger& ledger, ledger::Trend& trend, uint64_t time, Usage held) {
    if (trend.steps == 0 || trend.changed.calls != trend.latest.at.calls) {
      if (trend.steps != 0 && (floors_ != nullptr || floor_.count != 0)) add_floor(ledger, trend, time);
      floor_ = kNoFloor;
      trend.latest.at = trend.changed;
      trend.latest.time = time;
      ++trend.steps;
    }
    trend.latest.held = held;
  }

  void lower_floor(Usage held) { floor_ = lower(floor_, held); }

 private:
  static constexpr Usage kNoFloor{UINT64_MAX, UINT64_MAX};
  static Usage lower(Usage a, Usage b) { return {std::min(a.count, b.count), std::min(a.bytes, b.bytes)}; }

  void add_floor(ledger::Ledger& ledger, ledger::Trend& trend, uint64_t time);

  Usage floor_ = kNoFloor;
  ledger::Floors* floors_ = nullptr;
  uint32_t stride_ = 1;      // steps to a point
  uint32_t steps_left_ = 0;  // for the last point
};

}  // namespace gpuleak::model
