// The log that CTest's CudaSanitizer parser reads.
#pragma once
#include <string>
#include <string_view>

#include "report/render/renderer.h"

namespace gpuleak::ci {

// The lines that come before any finding.
std::string sanitizer_heading(std::string_view prefix);

// Exactly the findings that fail the run, and missing evidence, are defects to CTest.
std::string sanitizer_log(const report::Report& report, const report::RenderOptions& options, std::string_view prefix);

}  // namespace gpuleak::ci
