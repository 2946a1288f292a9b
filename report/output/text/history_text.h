// The stacks of a finding, in the order of events, with all but the user's frames folded.
#pragma once
#include "report/output/common/renderer.h"
#include "report/output/text/page.h"

namespace gpuleak::report {

constexpr size_t kUsualDepth = 6;  // lines of a stack

void write_history(Page& page, const Finding& finding, const Stacks& stacks, const RenderOptions& options,
                   size_t depth = kUsualDepth);

// "cuMemAlloc inside Open MPI, through MPI_Irecv"
std::string describe_call(const Trace& trace);

}  // namespace gpuleak::report
