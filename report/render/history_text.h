// The stacks of a finding, in the order of events, with all but the user's frames folded.
#pragma once
#include "report/render/page.h"
#include "report/render/renderer.h"

namespace gpuleak::report {

void write_history(Page& page, const Finding& finding, const Stacks& stacks, const RenderOptions& options);

// "cuMemAlloc inside Open MPI, through MPI_Irecv"
std::string describe_call(const Trace& trace);

// "freed", "destroyed", "closed" and so on
std::string_view released_word(Resource resource);

}  // namespace gpuleak::report
