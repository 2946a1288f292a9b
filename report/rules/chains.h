// What the search for Python's holders says about a finding.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// Gives the observation this holder, its advice, and the group of all lines that it holds.
void hold_by(Observation& observation, const record::Chain& chain);

// Those of this line's pieces that matter, the largest first. One without a key is what the search left unexplained.
std::vector<record::ChainShare> chains_of(const Place* place, Resource resource, const ProcessView& view);

// One growth for each of its holders, or the same one if none is known.
Observations split_by_holder(const Observation& growth, const ProcessView& view);

}  // namespace gpuleak::report
