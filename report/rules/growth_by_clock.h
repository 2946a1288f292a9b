// Growth in the records of gpuleak 0.1.0, which have only the clock to go by.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

struct RisingStack {
  const StackUsage* stack;
  Growth growth;
};

// `stacks` are those of one line.
std::vector<RisingStack> find_growth_by_clock(const std::vector<const StackUsage*>& stacks,
                                              const record::Process& process);

}  // namespace gpuleak::report
