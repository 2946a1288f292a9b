#include "report/policy/gate.h"

#include <algorithm>

namespace gpuleak::report {

void require_cuda(Report& report, bool allow_none) {
  std::erase_if(report.problems, [](const Problem& problem) { return problem.cause == Cause::no_cuda; });
  if (allow_none || !report.complete() || !report.processes.empty() || !report.findings.empty()) return;
  report.problems.push_back(
      {Cause::no_cuda, "no process used CUDA, so nothing was checked; pass --allow-no-cuda if that is expected"});
}

int exit_status(const Report& report, FailOn fail_on) {
  if (!report.complete()) return kStatusNoVerdict;
  if (fail_on == FailOn::never) return kStatusClean;
  const Severity least = fail_on == FailOn::error ? Severity::error : Severity::warning;
  const bool fails =
      std::ranges::any_of(report.findings, [&](const Finding& finding) { return finding.severity <= least; });
  return fails ? kStatusFindings : kStatusClean;
}

}  // namespace gpuleak::report
