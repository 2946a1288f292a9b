// Which of a process's allocations are pools, and whether gpuleak could see into them.
#pragma once
#include "report/rules/observation.h"

namespace gpuleak::report {

// Whether a pool takes this from CUDA in order to hand it out in pieces.
bool is_pool_block(const StackUsage& stack);
// Whether its pieces were heard of, so that they say all that there is to say.
bool is_seen_into(const StackUsage& block, const ProcessView& view);
// Whether its pool says that most of it was never in use at once.
bool is_mostly_idle(const StackUsage& block, const ProcessView& view);

// In the later half of the run.
PoolUsage usual_usage(const record::Pool& pool, const record::Process& process);

std::string how_to_look(const Library& pool, const record::Process& process);

}  // namespace gpuleak::report
