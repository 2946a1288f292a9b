// The report as one web page that needs no other file and no network.
#pragma once
#include "report/render/renderer.h"

namespace gpuleak::views {

void render_html(const report::Report& report, const report::RenderOptions& options, std::ostream& out);

}  // namespace gpuleak::views
