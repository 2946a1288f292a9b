// Joins finished reports, for when several saved ones are named together.
#pragma once
#include "report/analyse/report.h"

namespace gpuleak::report {

// Findings with the same id become one.
void combine(Report& total, Report more);

}  // namespace gpuleak::report
