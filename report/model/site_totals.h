// What each line holds, with all the stacks that lead to it added up.
#pragma once
#include <string>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

struct SiteTotal {
  std::string key;  // the same in every report of one run
  Resource resource = Resource::unknown;
  std::string owner;
  TraceRef trace;  // of its largest stack
  Usage at_peak;
  Usage at_end;
  Timeline bytes;
  Timeline count;
  std::vector<const SiteUsage*> stacks;  // in the report
  const Growth* growth = nullptr;        // in the report, if a finding says that it grows
};

// The key of the total that it is part of.
std::string line_of(const SiteUsage& site);

// In the order of Report::sites.
std::vector<SiteTotal> site_totals(const Report& report);

constexpr size_t kUsualPathLength = 32;

// "src/a.cpp:41 in f()", or the call that was made where no frame is the user's. Not escaped.
// A longer path than `path_length` loses its first folders.
std::string site_label(const SiteTotal& site, std::string_view source_root, size_t path_length = kUsualPathLength);

}  // namespace gpuleak::report
