#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// What is known of a fault of the GPU's that no finding speaks of; empty if there is none.
std::string untold_gpu_fault(const ProcessView& view, const Observations& observations);

}  // namespace gpuleak::report
