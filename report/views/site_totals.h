// What each line holds, with all the stacks that lead to it added up.
#pragma once
#include <string>
#include <vector>

#include "report/analyse/report.h"

namespace gpuleak::views {

struct SiteTotal {
  std::string key;  // the same in every report of one run
  Resource resource = Resource::unknown;
  std::string owner;
  report::TraceRef trace;  // of its largest stack
  report::Usage at_peak;
  report::Usage at_end;
  report::Timeline bytes;
  report::Timeline count;
  const report::Growth* growth = nullptr;  // in the report, if a finding says that it grows
};

// In the order of Report::sites.
std::vector<SiteTotal> site_totals(const report::Report& report);

// "src/a.cpp:41 in f()", or the call that was made where no frame is the user's. Not escaped.
std::string site_label(const SiteTotal& site, std::string_view source_root);

}  // namespace gpuleak::views
