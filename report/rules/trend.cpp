#include "report/rules/trend.h"

#include <algorithm>
#include <cmath>

#include "report/model/timeline.h"

namespace gpuleak::report {
namespace {

using record::Progress;
using record::TrendPoint;
using Axis = uint64_t (*)(const Progress&);
using Measure = uint64_t Usage::*;

constexpr uint64_t kMebibyte = 1 << 20;
constexpr double kFewSteps = 5;
constexpr double kSomeSteps = 32;
constexpr double kManySteps = 100;
constexpr double kMoreStepsThanLayers = 128;

constexpr Axis kByCalls = [](const Progress& at) { return at.calls; };
constexpr Axis kByWork = [](const Progress& at) { return at.work; };
constexpr Axis kByMarks = [](const Progress& at) { return uint64_t{at.marks}; };

double between(uint64_t from, uint64_t to) { return to > from ? static_cast<double>(to - from) : 0; }
Usage lower_of(Usage a, Usage b) { return {std::min(a.count, b.count), std::min(a.bytes, b.bytes)}; }
Usage higher_of(Usage a, Usage b) { return {std::max(a.count, b.count), std::max(a.bytes, b.bytes)}; }

// What a site held when the process did its last work. What it released after that was only cleaning up.
Usage kept_by(const record::Site& site, const Progress& total) {
  const record::Trend& trend = *site.trend;
  if (total.work > trend.changed.work || total.marks > trend.changed.marks) return site.live.last;
  // A piece that was replaced by ever larger ones, such as a KV cache, and was gone before Python began to shut down.
  if (row_of(site.resource).in_pool && trend.latest.held.count < trend.steps / 2 && total.calls > trend.changed.calls)
    return site.live.last;
  // The last step counts although no work followed it, unless it only put one in place of another.
  const bool was_replaced = trend.latest.held.count <= 2 && trend.steps > 2;
  const bool acquired_last = trend.latest.at.calls == trend.changed.calls && !was_replaced;
  return acquired_last ? higher_of(trend.before_change, trend.latest.held) : trend.before_change;
}

// The sum of some sites.
struct History {
  std::vector<TrendPoint> points;
  TrendPoint latest;
  double steps = 0;
  double sites = 0;
  Usage kept;
};

History history_of(Sites sites, const Progress& total) {
  History history;
  std::vector<TrendPoint> changes;  // `held` is a difference, which may wrap around
  for (const record::Site* site : sites) {
    if (!site->trend) continue;
    const record::Trend& trend = *site->trend;
    const Usage kept = kept_by(*site, total);
    add(history.kept, kept);
    ++history.sites;
    history.steps += static_cast<double>(trend.steps);
    if (trend.latest.at.calls >= history.latest.at.calls) history.latest = trend.latest;
    Usage before;
    const auto add_point = [&](const TrendPoint& point, Usage held) {
      changes.push_back({point.at, point.time, {held.count - before.count, held.bytes - before.bytes}});
      before = held;
    };
    for (const TrendPoint& floor : trend.floors) add_point(floor, floor.held);
    if (trend.floors.empty() || lower_of(before, kept) != before) add_point(trend.latest, kept);
  }
  std::ranges::stable_sort(changes, {}, [](const TrendPoint& change) { return change.at.calls; });
  Usage sum;
  for (const TrendPoint& change : changes) history.points.push_back({change.at, change.time, add(sum, change.held)});
  return history;
}

// One measure of a history, along one axis.
class Profile {
 public:
  Profile(const History& history, Axis axis, Measure measure)
      : points_(history.points), axis_(axis), measure_(measure), end_(axis(history.latest.at)), least_(points_.size()) {
    uint64_t least = history.kept.*measure;
    for (size_t i = points_.size(); i-- > 0;) least_[i] = least = std::min(least, value(i));
  }

  struct Stretch {
    size_t first;
    size_t warm;  // the first sixth may be a warm-up
  };

  // Where it rose to the end at a steady pace, if it did.
  [[nodiscard]] std::optional<Stretch> steady_stretch() const {
    constexpr double kLeastEarlyShare = 0.2;
    constexpr double kLeastLateShare = 0.3;  // any less and it is levelling off
    const size_t first = after_long_level();
    if (first + 3 > points_.size()) return std::nullopt;
    const size_t warm = std::max(index_at(first, 1.0 / 6), first + 1);
    const double gain = gain_since(warm);
    const double late = gain_since(index_at(warm, 0.5));
    if (gain == 0 || gain - late < kLeastEarlyShare * gain || late < kLeastLateShare * gain) return std::nullopt;
    if (gain_since(std::min(index_at(warm, 0.75), points_.size() - 2)) == 0 || is_noise(warm, gain) ||
        is_last_tooth(first, gain))
      return std::nullopt;
    return Stretch{first, warm};
  }

  [[nodiscard]] double gain_since(size_t index) const { return between(least_[index], least_.back()); }

 private:
  [[nodiscard]] uint64_t value(size_t index) const { return points_[index].held.*measure_; }
  [[nodiscard]] uint64_t place(size_t index) const { return axis_(points_[index].at); }

  // The last point within this share of the way from `first` to the end.
  [[nodiscard]] size_t index_at(size_t first, double share) const {
    size_t index = first;
    while (index + 1 < points_.size() && between(place(first), place(index + 1)) <= share * between(place(first), end_))
      ++index;
    return index;
  }

  // A site can stay level for a long time before it starts to leak.
  [[nodiscard]] size_t after_long_level() const {
    constexpr double kLongestLevel = 0.4;
    size_t first = 0;
    for (size_t level = 0, next = 1; next < points_.size(); ++next) {
      if (least_[next] == least_[level]) continue;
      if (between(place(level), place(next)) > kLongestLevel * between(place(0), end_)) first = next;
      level = next;
    }
    return first;
  }

  // The least of what follows rises now and then in any noise.
  [[nodiscard]] bool is_noise(size_t first, double gain) const {
    constexpr size_t kEnoughRises = 7;
    size_t rises = 0;
    double excess = 0;
    for (size_t i = first + 1; i < points_.size(); ++i) {
      rises += least_[i] > least_[i - 1] ? 1 : 0;
      excess += between(least_[i], value(i));
    }
    const size_t count = points_.size() - first - 1;
    return excess > gain * static_cast<double>(count) || (rises < std::min(count / 3, kEnoughRises) && excess > 0) ||
           rises < 3;
  }

  // Whether it has risen much like this before, and fallen all the way back, later than in a warm-up.
  [[nodiscard]] bool is_last_tooth(size_t first, double gain) const {
    const size_t warm = index_at(0, 1.0 / 6);
    uint64_t highest = 0;
    for (size_t i = 0; i < points_.size() && between(least_[first], least_[i]) <= gain / 5; ++i) {
      if (i > warm && between(value(i), highest) >= gain / 4) return true;
      highest = std::max(highest, value(i));
    }
    return false;
  }

  std::span<const TrendPoint> points_;
  Axis axis_;
  Measure measure_;
  uint64_t end_;
  std::vector<uint64_t> least_;  // from each point on: passing peaks are no growth
};

// A main loop is told from a set-up by how much of the run it is. The more it looks like one, the less that need be.
bool is_main_loop(const Climb& climb, double steps, Axis axis, const Progress& total) {
  constexpr double kHeavyStep = 3;
  const double rise = between(axis(climb.from), axis(climb.to));
  const double share = rise / std::max(between(axis(climb.from), axis(total)), rise);
  const bool is_large = climb.gain.bytes >= 256 * kMebibyte;
  const bool is_heavy = axis == kByMarks || rise >= kHeavyStep * (steps - 1);
  const bool is_paced = is_heavy && between(climb.from.turns, climb.to.turns) >= (steps - 1) / 2;
  if (is_paced && (climb.gain.bytes >= 1024 * kMebibyte || (is_large && steps >= kManySteps))) return true;
  if (is_heavy && share >= 0.05 && steps >= (is_paced && is_large ? kSomeSteps : kManySteps)) return true;
  if (share > 0.9 && steps >= (is_large ? kSomeSteps : kMoreStepsThanLayers)) return true;
  return rise >= static_cast<double>(axis(total)) / 5 && (share > 0.55 || steps >= kMoreStepsThanLayers);
}

// A loop that only fills what it acquires, or sleeps, is a set-up, unless it is monotonous and nothing comes of it.
bool is_endless_set_up(const Climb& climb, double steps, const History& history, const Progress& total) {
  constexpr uint64_t kLarge = 256 * kMebibyte;
  const double rise = between(climb.from.calls, climb.to.calls);
  const Usage& last = history.points.back().held;
  const auto has_same_sizes = [&](const TrendPoint& point) {
    return point.held.count == 0 || last.count == 0 || point.held.bytes / point.held.count == last.bytes / last.count;
  };
  return (steps >= kManySteps || climb.gain.bytes >= kLarge) && total.work <= climb.to.work &&
         between(climb.to.calls, total.calls) <= 2 * rise / steps && rise >= static_cast<double>(total.calls) / 4 &&
         std::ranges::all_of(history.points, has_same_sizes);
}

bool may_be_one_pass(const Climb& climb, double steps, Maker maker) {
  constexpr double kFewTurns = 3;
  if (maker == Maker::program || between(climb.from.turns, climb.to.turns) >= kFewTurns) return false;
  return maker == Maker::backward_pass || steps < kMoreStepsThanLayers;
}

// Null where the program's marks say that this was its set-up, or part of a few of its steps.
Axis axis_for(const History& history, const Progress& total) {
  const Progress& first = history.points.front().at;
  const Progress& last = history.latest.at;
  if (between(first.marks, last.marks) + 1 >= kFewSteps) return kByMarks;
  if (total.marks >= kFewSteps && last.marks < total.marks) return nullptr;
  return between(first.work, last.work) >= (history.steps - 1) / 2 ? kByWork : kByCalls;
}

// False if it is too little to mention. The fewer the steps, the larger they must be.
bool weigh(Climb& climb, double steps) {
  constexpr uint64_t kLarge = 16 * kMebibyte;
  constexpr uint64_t kManyHandles = 50;
  if (climb.gain.bytes >= kLarge || (climb.gain.bytes == 0 && climb.gain.count >= kManyHandles)) return true;
  climb.is_small = climb.gain.bytes < kMebibyte || climb.gain.count == 0;
  return steps >= kSomeSteps && climb.gain.bytes != 0;
}

Climb describe(const History& history, Axis axis, Profile::Stretch stretch) {
  const TrendPoint& first = history.points[stretch.first];
  const TrendPoint& warm = history.points[stretch.warm];
  const TrendPoint& last = history.points.back();
  const double to_whole =
      between(axis(first.at), axis(history.latest.at)) / std::max(between(axis(warm.at), axis(last.at)), 1.0);
  const double seconds = between(warm.time, last.time) / 1e9;
  Climb climb{.growth = {.seconds = between(first.time, history.latest.time) / 1e9, .peak = history.kept},
              .from = first.at,
              .to = history.latest.at,
              .gain = {}};
  const auto measure = [&](Measure what, double& per_second) {
    const double gain = Profile(history, axis, what).gain_since(stretch.warm);
    per_second = seconds > 0 ? gain / seconds : 0;
    climb.gain.*what =
        static_cast<uint64_t>(std::min({gain * to_whole, static_cast<double>(history.kept.*what), 1e18}));
  };
  measure(&Usage::bytes, climb.growth.bytes_per_second);
  measure(&Usage::count, climb.growth.count_per_second);
  return climb;
}

Usage held_at(const record::Site& site, uint64_t calls) {
  const record::Trend& trend = *site.trend;
  if (calls > trend.changed.calls) return site.live.last;
  if (calls >= trend.latest.at.calls) return lower_of(trend.latest.held, trend.before_change);
  Usage held;
  for (const TrendPoint& floor : trend.floors) {
    if (floor.at.calls <= calls) held = floor.held;
  }
  return held;
}

}  // namespace

std::optional<Climb> find_climb(Sites sites, size_t stacks, Maker maker, const record::Process& process) {
  const History history = history_of(sites, *process.progress);
  if (history.points.empty() || history.steps < kFewSteps * static_cast<double>(stacks)) return std::nullopt;
  // A team's threads each get one for themselves.
  if (history.steps < kManySteps && history.steps - history.sites + 1 < kFewSteps) return std::nullopt;
  const Axis axis = axis_for(history, *process.progress);
  if (axis == nullptr) return std::nullopt;
  auto stretch = Profile(history, axis, &Usage::bytes).steady_stretch();
  if (!stretch && history.kept.bytes == 0) stretch = Profile(history, axis, &Usage::count).steady_stretch();
  if (!stretch) return std::nullopt;

  Climb climb = describe(history, axis, *stretch);
  const double share_of_points =
      between(stretch->first, history.points.size()) / static_cast<double>(history.points.size());
  const double steps = axis == kByMarks ? std::min(between(climb.from.marks, climb.to.marks) + 1, history.steps)
                                        : history.steps * share_of_points;
  const bool is_loop = axis == kByCalls ? is_endless_set_up(climb, steps, history, *process.progress)
                                        : is_main_loop(climb, steps, axis, *process.progress);
  if (steps < kFewSteps || !is_loop || may_be_one_pass(climb, steps, maker) || !weigh(climb, steps))
    return std::nullopt;
  climb.growth.steps_marked = axis == kByMarks;
  // One step may pass the site several times, and keep only one of what it gets.
  const double most = climb.gain.count != 0 ? static_cast<double>(history.kept.count) : steps;
  climb.growth.steps = static_cast<uint64_t>(std::min({steps, most, 1e18}));
  return climb;
}

LineHistory::LineHistory(Sites all, const record::Process& process) : held_from_{{0, {}}} {
  // First the changes, which may wrap around, and then their sums.
  for (const record::Site* site : all) {
    if (!site->trend) continue;
    add(kept_, kept_by(*site, *process.progress));
    std::vector<uint64_t> moments{0, site->trend->latest.at.calls, site->trend->changed.calls + 1};
    for (const TrendPoint& floor : site->trend->floors) moments.push_back(floor.at.calls);
    std::ranges::sort(moments);
    Usage before;
    for (const uint64_t calls : moments) {
      const Usage held = held_at(*site, calls);
      add(held_from_[calls], {held.count - before.count, held.bytes - before.bytes});
      before = held;
    }
  }
  Usage sum;
  for (auto& [calls, held] : held_from_) held = add(sum, held);
}

bool LineHistory::only_replaces_others(const Climb& climb) const {
  const Measure measure = climb.gain.bytes != 0 ? &Usage::bytes : &Usage::count;
  const Usage& before = std::prev(held_from_.upper_bound(climb.from.calls))->second;
  return between(before.*measure, kept_.*measure) < static_cast<double>(climb.gain.*measure) / 4;
}

bool climb_together(const Climb& a, const Climb& b) {
  constexpr double kLeastOverlap = 0.7;
  return between(std::max(a.from.calls, b.from.calls), std::min(a.to.calls, b.to.calls)) >=
         kLeastOverlap * between(std::min(a.from.calls, b.from.calls), std::max(a.to.calls, b.to.calls));
}

}  // namespace gpuleak::report
