// The log that CTest's CudaSanitizer parser reads.
#pragma once
#include <string>
#include <string_view>

#include "report/output/common/renderer.h"

namespace gpuleak::report {

// The lines that come before any finding.
std::string sanitizer_heading(std::string_view prefix);

// Exactly the findings that fail the run, and missing evidence, are defects to CTest.
std::string sanitizer_log(const Report& report, const RenderOptions& options, std::string_view prefix);

}  // namespace gpuleak::report
