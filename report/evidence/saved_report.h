// A merged report that was stored as JSON.
#pragma once
#include <string_view>

#include "report/format/format_error.h"
#include "report/model/report.h"

namespace gpuleak::report {

// Throws FormatError. Every index in the result is in range.
Report parse_report(std::string_view text);

}  // namespace gpuleak::report
