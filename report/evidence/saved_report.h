// A merged report that was stored as JSON.
#pragma once
#include <string_view>

#include "report/format/json_reader.h"
#include "report/model/report.h"

namespace gpuleak::report {

// Throws FormatError. Every index in the result is in range.
Report read_report(const json::Document& document);

inline Report parse_report(std::string_view text) { return read_report(json::Document(text)); }

}  // namespace gpuleak::report
