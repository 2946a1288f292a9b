// Lines that grow together have one cause, as when a kept loss keeps its whole graph, and are shown as one finding.
// Suppressions and baselines judge each line before that, so that none hides behind another.
#pragma once
#include "report/model/report.h"

namespace gpuleak::report {

// Puts one finding in place of each group, and the lines' own in Report::growing_lines.
void fold_growth(Report& report);
void unfold_growth(Report& report);

}  // namespace gpuleak::report
