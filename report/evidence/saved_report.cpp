#include "report/evidence/saved_report.h"

#include <algorithm>
#include <utility>

#include "report/model/growth_groups.h"
#include "report/model/report_fields.h"

namespace gpuleak::report {
namespace {

void check_process_references(const Report& report) {
  const auto check_index = [&](ProcessIndex index) {
    if (index >= report.processes.size()) throw FormatError("an entry refers to a process that is not there");
  };
  const auto check_shares = [&](const std::vector<Share>& shares) {
    for (const Share& share : shares) check_index(share.process);
  };
  for (const auto* list : {&report.findings, &report.suppressed, &report.kept, &report.baselined, &report.fixed}) {
    for (const Finding& finding : *list) {
      check_shares(finding.shares);
      for (const Path& path : finding.paths) check_shares(path.shares);
      if (finding.importers) std::ranges::for_each(finding.importers->processes, check_index);
    }
  }
  for (const Peak& peak : report.peaks) check_index(peak.process);
}

}  // namespace

Report read_report(const json::Document& document) {
  if (document.format().value_or(kReportFormat) != kReportFormat || !document.root().find("schema_version")) {
    throw FormatError("it is not a gpuleak report; `gpuleak report --format json` writes one");
  }
  auto stored = json::read<ReportFields, StoredReport<Report>>(document);
  Report& report = stored.report;
  unfold_growth(report);
  check_process_references(report);
  if (!stored.complete && report.complete())
    report.problems.push_back({Cause::incomplete_record, "the saved report is marked incomplete"});
  return std::move(report);
}

}  // namespace gpuleak::report
