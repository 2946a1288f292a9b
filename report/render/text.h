// The report for a terminal.
#pragma once
#include "report/render/renderer.h"

namespace gpuleak::report {

void render_text(const Report& report, const RenderOptions& options, std::ostream& out);

}  // namespace gpuleak::report
