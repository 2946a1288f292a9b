// What changed between two reports.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "report/analyse/report.h"

namespace gpuleak::ci {

struct Difference {
  const report::Finding* finding = nullptr;
  report::Change change = report::Change::same;
  std::string detail;  // "2.0 MiB of device memory, was 1.0 MiB of device memory"; empty if it is new or the same
  uint64_t bytes = 0;  // by how much it changed
};

// The pointers lead into the two reports.
struct Comparison {
  std::vector<Difference> present;
  std::vector<const report::Finding*> gone;
  std::vector<const report::Finding*> unchecked;  // absent, but the later run could not have shown them
};

// Compares `findings` and `baselined` of both.
Comparison compare(const report::Report& before, const report::Report& after);

// Whether a baseline lets it through.
constexpr bool is_accepted(report::Change change) {
  return change == report::Change::same || change == report::Change::smaller;
}

}  // namespace gpuleak::ci
