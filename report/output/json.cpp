#include "report/output/json.h"

#include <ostream>
#include <sstream>

#include "report/format/json_writer.h"
#include "report/model/report_fields.h"
#include "report/policy/verdict.h"

namespace gpuleak::report {

void render_json(const Report& report, const RenderOptions& /*options*/, std::ostream& out) {
  const StoredReport<const Report&> stored{report, report.complete(), verdict(report)};
  out << json::to_text<ReportFields>(stored, json::Printer([&](std::string_view line) { out << line; }));
}

std::string to_json_text(const Report& report) {
  std::ostringstream out;
  render_json(report, {}, out);
  return std::move(out).str();
}

}  // namespace gpuleak::report
