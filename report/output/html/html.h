// The report as one web page that needs no other file and no network.
#pragma once
#include "report/output/common/renderer.h"

namespace gpuleak::report {

void render_html(const Report& report, const RenderOptions& options, std::ostream& out);

}  // namespace gpuleak::report
