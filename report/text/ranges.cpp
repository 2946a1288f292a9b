#include "report/text/ranges.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuleak::report {

std::string format_ranges(const std::vector<NumberRange>& ranges) {
  constexpr size_t kMostRanges = 8;
  std::string text;
  int64_t left_out = 0;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto [first, last] = ranges[i];
    if (i >= kMostRanges) {
      left_out += last - first + 1;
    } else {
      text += (i > 0 ? ", " : "") + (first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
  }
  return left_out > 0 ? fmt::format("{} and {} more", text, left_out) : text;
}

std::string format_ranks(std::vector<int32_t> ranks) {
  std::ranges::sort(ranks);
  std::vector<NumberRange> ranges;
  for (const int32_t rank : ranks) {
    if (ranges.empty() || rank > ranges.back().last + 1) ranges.push_back({rank, rank});
    ranges.back().last = rank;
  }
  const bool single = ranges.size() == 1 && ranges[0].first == ranges[0].last;
  return (single ? "rank " : "ranks ") + format_ranges(ranges);
}

}  // namespace gpuleak::report
