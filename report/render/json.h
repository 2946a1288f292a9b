// The merged report as JSON, in both directions. docs/report-format.md describes it.
#pragma once
#include <string>
#include <string_view>

#include "report/format/format_error.h"
#include "report/render/renderer.h"

namespace gpuleak::report {

constexpr int kReportVersion = 1;
constexpr std::string_view kReportFormat = "gpuleak-report";

// ASCII only. Bytes that are not UTF-8 become U+FFFD.
std::string to_json_text(const Report& report);
void render_json(const Report& report, const RenderOptions& options, std::ostream& out);

// Throws FormatError. Every index in the result is in range.
Report parse_report(std::string_view text);

}  // namespace gpuleak::report
