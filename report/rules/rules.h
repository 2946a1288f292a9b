// Which recorded facts are faults, whose, and how grave. A rule is a pure function of one process.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// Adds what it finds to `out`, which holds what the earlier rules found.
using Rule = void(const ProcessView& view, Observations& out);

Observations apply_rules(const ProcessView& view);

}  // namespace gpuleak::report
