// Sites that grow together have one cause, as when a kept loss keeps its whole graph, and are one finding.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// Each of a group stays, as a path of the finding at its largest site.
void group_growth(Observations& growths);

}  // namespace gpuleak::report
