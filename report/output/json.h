// The merged report as JSON. docs/report-format.md describes it.
#pragma once
#include <string>

#include "report/output/common/renderer.h"

namespace gpuleak::report {

// ASCII only. Bytes that are not UTF-8 become U+FFFD.
std::string to_json_text(const Report& report);
void render_json(const Report& report, const RenderOptions& options, std::ostream& out);

}  // namespace gpuleak::report
