// Operations on findings that merging, suppressing and comparing share.
#pragma once
#include <set>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

// Also for a finding with a single path.
std::vector<Path> paths_of(const Finding& finding);

// Where the findings with growth acquire.
std::set<const Trace*> growing_stacks(const Report& report);

// Derives the finding's severity, usage, shares, ranks, tests and stacks from these paths, of which there is at least
// one.
void set_paths(Finding& finding, std::vector<Path> paths, const std::vector<Process>& processes);

// Worst first: by severity, then violations before leaks, the application before libraries, lost before
// referenced, and by size.
void sort_findings(std::vector<Finding>& findings);

}  // namespace gpuleak::report
