// gpuleak diff
#pragma once
#include "report/output/common/renderer.h"

namespace gpuleak::report {

// Prints what changed. The status is the one that `after` would get with `before` as its baseline.
int run_diff(const Report& before, const Report& after, const RenderOptions& options, std::ostream& out);

}  // namespace gpuleak::report
