// How much two runs held, whether or not any of it is a fault.
#pragma once
#include <string>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

// One line for each resource of which they held clearly different amounts, at the end or at the peak.
std::vector<std::string> differences_in_holding(const Report& before, const Report& after);

}  // namespace gpuleak::report
