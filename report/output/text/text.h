// The report for a terminal.
#pragma once
#include "report/output/common/renderer.h"

namespace gpuleak::report {

void render_text(const Report& report, const RenderOptions& options, std::ostream& out);

// The lines of that report that say why evidence is missing.
std::string problems_text(const Report& report, const RenderOptions& options);

}  // namespace gpuleak::report
