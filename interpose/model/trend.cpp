#include "interpose/model/trend.h"

namespace gpuleak::model {

[[gnu::noinline]] void TrendKeeper::add_floor(ledger::Ledger& ledger, ledger::Trend& trend, uint64_t time) {
  if (floors_ == nullptr) {
    const auto floors = ledger.append(ledger::Floors{});
    floors_ = floors.record;
    ledger::publish(trend.floors, floors.id);
  }
  auto& points = floors_->points;
  uint64_t filled = floors_->filled;
  if (steps_left_ != 0) {
    --steps_left_;
    points[filled - 1].held = lower(points[filled - 1].held, floor_);
    return;
  }
  if (filled == 0) points[filled++] = {trend.latest.at, trend.latest.time, {}};
  if (filled == points.size()) {
    filled /= 2;
    for (size_t i = 0; i < filled; ++i) {
      const Usage least = lower(points[2 * i].held, points[2 * i + 1].held);
      points[i] = {points[2 * i].at, points[2 * i].time, least};
    }
    ledger::publish(floors_->filled, filled);
    stride_ *= 2;
  }
  points[filled] = {trend.changed, time, floor_};
  ledger::publish(floors_->filled, filled + 1);
  steps_left_ = stride_ - 1;
}

}  // namespace gpuleak::model
