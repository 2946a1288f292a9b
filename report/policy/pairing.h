// Which finding of an earlier report is which of a later one. Their sizes are the comparison's affair.
#pragma once
#include <map>
#include <set>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

struct Pairing {
  std::map<const Finding*, const Finding*> earlier;  // by later finding; each is taken once
  // Of both reports: those without a partner whose code the other report does not know equally well.
  std::set<const Finding*> in_doubt;
};

// Those that count: `findings` and `baselined`.
std::vector<const Finding*> comparable_findings(const Report& report);
// Those that are suppressed or kept.
std::vector<const Finding*> hidden_findings(const Report& report);

// What `after` has suppressed or kept takes a partner too, as it has not been fixed.
Pairing pair_findings(const Report& before, const Report& after);

}  // namespace gpuleak::report
