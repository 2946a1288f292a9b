// What the search for Python's holders says about a finding.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// Gives the observation this holder, its advice, and the group of all lines that it holds.
void hold_by(Observation& observation, const record::Chain& chain);

// The largest holder of this line's pieces, in words; empty if none is known.
std::string holder_of(const Place* place, Resource resource, const ProcessView& view);

// One growth for each of its holders, or the same one if none is known.
Observations split_by_holder(const Observation& growth, const ProcessView& view);

}  // namespace gpuleak::report
