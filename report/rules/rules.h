// The policy: which recorded facts are faults, whose, and how grave. Each rule looks at one process.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// What was held at the end or swept away with its context.
void observe_holdings(const ProcessView& view, Observations& out);
void observe_violations(const ProcessView& view, Observations& out);
// After observe_holdings: growth is folded into a leak that is an error.
void observe_growth(const ProcessView& view, Observations& out);
// After observe_violations: a death that the destruction of a context under a library explains.
void observe_fatal_reset(const ProcessView& view, Observations& out);
void observe_out_of_memory(const ProcessView& view, Observations& out);
void observe_idle_contexts(const ProcessView& view, Observations& out);

}  // namespace gpuleak::report
