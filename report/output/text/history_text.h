// The stacks of a finding, in the order of events, with all but the user's frames folded.
#pragma once
#include "report/output/common/renderer.h"
#include "report/output/text/page.h"

namespace gpuleak::report {

constexpr size_t kUsualDepth = 6;  // lines of a stack
constexpr size_t kUncutDepth = 1 << 20;
constexpr size_t kMostPaths = 3;

void write_history(Page& page, const Finding& finding, const Stacks& stacks, const RenderOptions& options,
                   size_t depth = kUsualDepth);

// The part of a folded stack that lies beyond its site.
void write_callers(Page& page, const Trace& trace, const RenderOptions& options, size_t depth = kUsualDepth);

// "cuMemAlloc inside Open MPI, through MPI_Irecv"
std::string describe_call(const Trace& trace);

}  // namespace gpuleak::report
