#include "report/policy/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "report/evidence/saved_report.h"
#include "report/format/input_error.h"
#include "report/model/findings.h"
#include "report/policy/comparison.h"
#include "report/system/files.h"
#include "report/system/memory.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

constexpr std::string_view kRemarkStart = "baseline: ";
constexpr std::string_view kWhyInDoubt =
    "debug information or sources are missing in one of the two; build both with -g, and report where the sources are "
    "or name them in --source-root";

// Its processes belong to the other report.
Finding as_fixed(Finding finding) {
  finding.shares.clear();
  finding.paths.clear();
  finding.importers.reset();
  finding.change.reset();
  finding.change_detail.clear();
  return finding;
}

std::string explain(const Difference& difference) {
  switch (difference.change) {
    case Change::added: return "new since the baseline" + (difference.detail.empty() ? "" : ": " + difference.detail);
    case Change::larger: return "larger than in the baseline: " + difference.detail;
    case Change::worse: return "worse than in the baseline: " + difference.detail;
    case Change::smaller: return "smaller than in the baseline: " + difference.detail;
    case Change::same: break;
  }
  return {};
}

bool is_fault(const Finding* finding) { return finding->severity != Severity::note; }

// An error that may or may not be a known one leaves the run without a verdict. Nothing else in doubt can pass the
// gate.
void report_doubts(Report& now, const Comparison& comparison) {
  const auto errors = std::ranges::count_if(comparison.present, [&](const Difference& difference) {
    return difference.finding->severity == Severity::error && comparison.in_doubt.contains(difference.finding);
  });
  if (errors > 0) {
    now.problems.push_back(
        {Cause::not_comparable, fmt::format("this run cannot be compared with {}, so {} may be known or new: {}",
                                            now.baseline, format_count(errors, "error"), kWhyInDoubt)});
  }
  const auto known = std::ranges::count_if(comparison.unchecked, [&](const Finding* finding) {
    return is_fault(finding) && comparison.in_doubt.contains(finding);
  });
  if (known == 0) return;
  now.remarks.push_back(fmt::format("{}{} cannot be compared with this run{}", kRemarkStart,
                                    format_count(known, "known finding"),
                                    errors > 0 ? "" : fmt::format(": {}", kWhyInDoubt)));
}

}  // namespace

Report read_baseline(const std::string& path) {
  constexpr uint64_t kLargest = uint64_t{1} << 30;
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format(
        "cannot use {} as a baseline: {}; make one with `gpuleak report --format json -o FILE`", path, cause));
  };
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw refusal("it is a folder");
  const Activity activity("reading the baseline", path);
  try {
    return parse_report(read_file(path, kLargest));
  } catch (const std::runtime_error& error) {
    throw refusal(error.what());
  }
}

void apply_baseline(Report& now, const Report& baseline, const std::string& name) {
  const Activity activity("comparing with", name);
  const Comparison comparison = compare(baseline, now);
  std::vector<Finding> findings;
  std::vector<Finding> baselined;
  std::vector<Finding> fixed;
  for (const Difference& difference : comparison.present) {
    Finding finding = *difference.finding;
    const bool fault = is_fault(&finding);
    finding.change = difference.change;
    finding.change_detail = fault ? explain(difference) : "";
    if (fault && comparison.in_doubt.contains(difference.finding))
      finding.change_detail = "it cannot be compared with the baseline";
    (fault && is_accepted(difference.change) ? baselined : findings).push_back(std::move(finding));
  }
  for (const Finding* finding : comparison.gone) {
    if (is_fault(finding)) fixed.push_back(as_fixed(*finding));
  }
  const auto unchecked = std::ranges::count_if(comparison.unchecked, [&](const Finding* finding) {
    return is_fault(finding) && !comparison.in_doubt.contains(finding);
  });

  now.baseline = name;
  std::erase_if(now.remarks, [](const std::string& remark) { return remark.starts_with(kRemarkStart); });
  std::erase_if(now.problems, [](const Problem& problem) { return problem.cause == Cause::not_comparable; });
  report_doubts(now, comparison);
  now.findings = std::move(findings);
  now.baselined = std::move(baselined);
  now.fixed = std::move(fixed);
  for (auto* list : {&now.findings, &now.baselined, &now.fixed}) sort_findings(*list);

  if (!has_evidence(baseline)) {
    now.remarks.push_back(
        fmt::format("{}it was made from incomplete evidence, so old findings may look new", kRemarkStart));
  }
  if (unchecked > 0) {
    now.remarks.push_back(fmt::format("{}{} could not be checked, as not every program ran to a successful end",
                                      kRemarkStart, format_count(unchecked, "known finding")));
  }
}

}  // namespace gpuleak::report
