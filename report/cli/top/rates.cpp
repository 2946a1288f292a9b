#include "report/cli/top/rates.h"

#include <algorithm>
#include <vector>

namespace gpuleak::cli {
namespace {

constexpr double kWindow = 10;  // seconds
constexpr double kShortestWindow = 3;
constexpr size_t kFewestSamples = 16;  // they are not evenly spaced, so a slope through a few is far off

struct Point {
  double seconds;
  double value;
};

// By least squares, so that one passing allocation does not decide it.
double slope(const std::vector<Point>& points) {
  if (points.size() < 2) return 0;
  double mean = 0;
  for (const Point& point : points) mean += point.seconds / static_cast<double>(points.size());
  double covariance = 0;
  double variance = 0;
  for (const Point& point : points) {
    covariance += (point.seconds - mean) * (point.value - points.front().value);
    variance += (point.seconds - mean) * (point.seconds - mean);
  }
  return variance > 0 ? covariance / variance : 0;
}

}  // namespace

double recent_slope(const report::Timeline& timeline) {
  if (timeline.values.size() < 3 || timeline.interval == 0) return 0;
  const double step = static_cast<double>(timeline.interval) / 1000;
  // The last value's step is not over yet, and the first half of a short run is its start-up.
  const size_t end = timeline.values.size() - 1;
  const size_t wanted = std::max(kFewestSamples, static_cast<size_t>(kWindow / step));
  const size_t length = std::max<size_t>(2, std::min(end / 2, wanted));
  std::vector<Point> points;
  for (size_t i = end - length; i < end; ++i) {
    points.push_back({static_cast<double>(i) * step, static_cast<double>(timeline.values[i])});
  }
  return slope(points);
}

Rate Rates::update(const std::string& key, double seconds, const report::Usage& held, Rate recorded) {
  std::deque<Reading>& readings = readings_[key];
  readings.push_back({seconds, held});
  while (readings.size() > 2 && seconds - readings.front().seconds > kWindow) readings.pop_front();
  if (seconds - readings.front().seconds < kShortestWindow) return recorded;
  std::vector<Point> bytes;
  std::vector<Point> count;
  for (const Reading& reading : readings) {
    bytes.push_back({reading.seconds - seconds, static_cast<double>(reading.held.bytes)});
    count.push_back({reading.seconds - seconds, static_cast<double>(reading.held.count)});
  }
  return {slope(bytes), slope(count)};
}

void Rates::keep_only(double seconds) {
  std::erase_if(readings_, [&](const auto& entry) { return entry.second.back().seconds < seconds; });
}

}  // namespace gpuleak::cli
