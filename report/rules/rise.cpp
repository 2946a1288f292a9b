#include "report/rules/rise.h"

#include <algorithm>
#include <array>
#include <functional>

namespace gpuleak::report {
namespace {

constexpr double kShortestRise = 1.5;      // seconds
constexpr double kLeastShareOfRun = 0.25;  // start-up, such as importing a framework, can take the rest
// As parts of the rise: how long the value may then stay at its top, and how long the program may take to shut down.
constexpr double kLongestPlateau = 0.25;
constexpr double kLongestTail = 0.5;
constexpr double kLongestCleanUp = 0.85;  // on a busy GPU, freeing takes nearly as long as allocating did
constexpr size_t kParts = 6;
constexpr double kLeastFinalSlope = 0.45;  // of the mean slope; any less and it is levelling off

// The lowest point of each part must lie above that of the part before: passing peaks are no growth.
// Returns the rise from one sample to the next, without the first part, which holds the warm-up.
std::optional<double> steady_slope(std::span<const uint64_t> values) {
  struct Floor {
    double at;
    double value;
  };
  std::array<Floor, kParts> floors{};
  for (size_t part = 0; part < kParts; ++part) {
    const size_t begin = part * values.size() / kParts;
    const size_t end = (part + 1) * values.size() / kParts;
    floors[part] = {static_cast<double>(begin),
                    static_cast<double>(std::ranges::min(values.subspan(begin, end - begin)))};
    if (part > 0 && floors[part].value <= floors[part - 1].value) return std::nullopt;
  }
  const auto slope = [](const Floor& from, const Floor& to) { return (to.value - from.value) / (to.at - from.at); };
  const double mean = slope(floors[1], floors.back());
  if (slope(floors[kParts - 2], floors.back()) < kLeastFinalSlope * mean) return std::nullopt;
  return mean;
}

// Whether it falls from `top` all the way through `tail`, at no less than half the even pace.
bool is_clean_up(std::span<const uint64_t> tail, uint64_t top, uint64_t height) {
  constexpr size_t kQuarters = 4;
  if (tail.size() < kQuarters || !std::ranges::is_sorted(tail, std::greater<>())) return false;
  uint64_t before = top;
  for (size_t quarter = 1; quarter < kQuarters; ++quarter) {
    const uint64_t value = tail[quarter * tail.size() / kQuarters];
    if (value >= before || top - value < height / (2 * kQuarters) * quarter) return false;
    before = value;
  }
  return tail.back() <= top - height / 2;
}

bool lasts_until_the_end(std::span<const uint64_t> tail, uint64_t top, uint64_t height, double length) {
  const auto tail_length = static_cast<double>(tail.size());
  if (tail_length <= kLongestCleanUp * length && is_clean_up(tail, top, height)) return true;
  const auto plateau = std::ranges::count_if(tail, [&](uint64_t value) { return value > top - (height + 1) / 2; });
  return static_cast<double>(plateau) <= kLongestPlateau * length && tail_length <= kLongestTail * length;
}

std::optional<Rise> rise_between(std::span<const uint64_t> values, size_t first, size_t last, double step) {
  const auto length = static_cast<double>(last - first + 1);
  if (values[last] <= values[first] || length < kParts || length * step < kShortestRise) return std::nullopt;
  if (length < kLeastShareOfRun * static_cast<double>(values.size())) return std::nullopt;
  if (!lasts_until_the_end(values.subspan(last + 1), values[last], values[last] - values[first], length))
    return std::nullopt;

  const auto slope = steady_slope(values.subspan(first, last - first + 1));
  if (!slope) return std::nullopt;
  return Rise{first, last, *slope / step};
}

double mean_rate(std::span<const uint64_t> values, const Rise& rise, double step) {
  if (const auto slope = steady_slope(values.subspan(rise.first, rise.last - rise.first + 1))) return *slope / step;
  const size_t from = rise.first + (rise.last - rise.first + 1) / kParts;
  if (values[rise.last] <= values[from]) return 0;
  return static_cast<double>(values[rise.last] - values[from]) / (static_cast<double>(rise.last - from) * step);
}

}  // namespace

std::optional<Rise> find_rise(std::span<const uint64_t> values, double step) {
  if (values.empty()) return std::nullopt;
  const auto top = std::ranges::max_element(values);
  const auto begin = std::find_if(values.begin(), top, [](uint64_t value) { return value != 0; });
  const auto last = static_cast<size_t>(top - values.begin());
  if (auto rise = rise_between(values, begin - values.begin(), last, step)) return rise;

  // A passing spike, such as autotuning's, can be higher than the end of the rise.
  const auto last_third = values.end() - std::ssize(values) / 3;
  const auto late_top = std::max_element(last_third, values.end());
  if (top < last_third && late_top > last_third) {
    const auto start = *begin < *late_top ? begin : std::min_element(top, late_top);
    return rise_between(values, start - values.begin(), late_top - values.begin(), step);
  }

  // A site can stay level for a long time before it starts to leak. Only one that never falls counts, since the last
  // tooth of a sawtooth looks the same.
  if (begin == top || !std::is_sorted(begin, top)) return std::nullopt;
  const uint64_t level = *(begin + (top - begin) / static_cast<ptrdiff_t>(kParts));
  return rise_between(values, std::upper_bound(begin, top, level) - values.begin(), last, step);
}

std::optional<Growth> find_growth(const Curve& curve) {
  const double step = to_seconds(curve.step);
  auto rise = find_rise(curve.bytes, step);
  if (!rise) rise = find_rise(curve.count, step);
  if (!rise) return std::nullopt;
  Growth growth;
  growth.bytes_per_second = mean_rate(curve.bytes, *rise, step);
  growth.count_per_second = mean_rate(curve.count, *rise, step);
  growth.seconds = static_cast<double>(rise->last - rise->first + 1) * step;
  growth.peak = {curve.count[rise->last], curve.bytes[rise->last]};
  return growth;
}

}  // namespace gpuleak::report
