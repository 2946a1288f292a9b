// gpuleak diff
#pragma once
#include "report/render/renderer.h"

namespace gpuleak::ci {

// Prints what changed. The status is the one that `after` would get with `before` as its baseline.
int run_diff(const report::Report& before, const report::Report& after, const report::RenderOptions& options,
             std::ostream& out);

}  // namespace gpuleak::ci
