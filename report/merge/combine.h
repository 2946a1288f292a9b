// Joins finished reports, for when several saved ones are named together.
#pragma once
#include "report/model/report.h"

namespace gpuleak::report {

// Findings with the same id become one.
void combine(Report& total, Report more);

// By rank, then by start, whatever the order in which they were read.
void sort_processes(Report& report);

}  // namespace gpuleak::report
