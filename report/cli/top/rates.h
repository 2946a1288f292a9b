// How fast something has been growing of late.
#pragma once
#include <deque>
#include <string>
#include <unordered_map>

#include "report/model/report.h"

namespace gpuleak::cli {

struct Rate {
  double bytes = 0;  // both a second, and negative when it shrinks
  double count = 0;
};

// The slope at the end of a timeline.
double recent_slope(const report::Timeline& timeline);

// A long run's timeline has minutes between its values, so the readings of the last seconds are kept too.
class Rates {
 public:
  // `recorded` is returned until there are readings enough.
  Rate update(const std::string& key, double seconds, const report::Usage& held, Rate recorded);
  // Forgets what was not updated at that time.
  void keep_only(double seconds);

 private:
  struct Reading {
    double seconds;
    report::Usage held;
  };

  std::unordered_map<std::string, std::deque<Reading>> readings_;
};

}  // namespace gpuleak::cli
