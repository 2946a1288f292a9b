// What changed between two reports.
#pragma once
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

struct Difference {
  const Finding* finding = nullptr;
  Change change = Change::same;
  std::string
      detail;  // "2.0 MiB of device memory, was 1.0 MiB of device memory"; empty if it is the same, or its line is new
  uint64_t bytes = 0;  // by how much it changed
};

// The pointers lead into the two reports.
struct Comparison {
  std::vector<Difference> present;
  std::vector<const Finding*> gone;
  std::vector<const Finding*> unchecked;  // absent, but the later run could not have shown them
  // Of both reports: new or absent, but perhaps only as the runs differ in their debug information or sources.
  std::set<const Finding*> in_doubt;
};

// Whether it is complete, but for a baseline that it could not be compared with.
bool has_evidence(const Report& report);
// False for a pool's pieces where none was seen, as without --pools.
bool looked_for(Resource resource, const Report& report);

// Compares `findings` and `baselined` of both.
Comparison compare(const Report& before, const Report& after);

// Whether a baseline lets it through.
constexpr bool is_accepted(Change change) { return change == Change::same || change == Change::smaller; }

}  // namespace gpuleak::report
