#include "report/policy/gate.h"

#include <algorithm>

namespace gpuleak::report {

void require_cuda(Report& report, bool allow_none) {
  std::erase_if(report.problems, [](const Problem& problem) { return problem.cause == Cause::no_cuda; });
  if (allow_none || !report.complete() || !report.processes.empty() || !report.findings.empty()) return;
  report.problems.push_back(
      {Cause::no_cuda, "no process used CUDA, so nothing was checked; pass --allow-no-cuda if that is expected"});
}

bool counts_as_failure(const Finding& finding, FailOn fail_on) {
  return finding.severity <= (fail_on == FailOn::warning ? Severity::warning : Severity::error);
}

int exit_status(const Report& report, FailOn fail_on) {
  if (!report.complete()) return kStatusNoVerdict;
  if (fail_on == FailOn::never) return kStatusClean;
  const bool fails =
      std::ranges::any_of(report.findings, [&](const Finding& finding) { return counts_as_failure(finding, fail_on); });
  return fails ? kStatusFindings : kStatusClean;
}

}  // namespace gpuleak::report
