// Lists of numbers as people write them.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace gpuleak::report {

struct NumberRange {
  int64_t first;
  int64_t last;
};

// "0-3, 7"; a long list is cut short.
std::string format_ranges(const std::vector<NumberRange>& ranges);

// "rank 1", "ranks 0-511"
std::string format_ranks(std::vector<int32_t> ranks);

}  // namespace gpuleak::report
