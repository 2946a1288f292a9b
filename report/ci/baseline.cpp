#include "report/ci/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "report/analyse/findings.h"
#include "report/analyse/rule_text.h"
#include "report/ci/comparison.h"
#include "report/cli/files.h"
#include "report/render/json.h"
#include "report/render/words.h"

namespace gpuleak::ci {
namespace {

using report::Finding;

constexpr std::string_view kRemarkStart = "baseline: ";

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
    case report::Change::added: return "new since the baseline";
    case report::Change::larger: return "larger than in the baseline: " + difference.detail;
    case report::Change::worse: return "worse than in the baseline: " + difference.detail;
    case report::Change::smaller: return "smaller than in the baseline: " + difference.detail;
    case report::Change::same: break;
  }
  return {};
}

bool is_fault(const Finding* finding) { return finding->severity != report::Severity::note; }

}  // namespace

report::Report read_baseline(const std::string& path) {
  constexpr uint64_t kLargest = uint64_t{1} << 30;
  const auto refusal = [&](std::string_view cause) {
    return report::InputError(fmt::format(
        "cannot use {} as a baseline: {}; make one with `gpuleak report --format json -o FILE`", path, cause));
  };
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw refusal("it is a folder");
  try {
    return report::parse_report(cli::read_file(path, kLargest));
  } catch (const std::runtime_error& error) {
    throw refusal(error.what());
  }
}

void apply_baseline(report::Report& now, const report::Report& baseline, const std::string& name) {
  const Comparison comparison = compare(baseline, now);
  std::vector<Finding> findings;
  std::vector<Finding> baselined;
  std::vector<Finding> fixed;
  for (const Difference& difference : comparison.present) {
    Finding finding = *difference.finding;
    const bool fault = is_fault(&finding);
    finding.change = difference.change;
    finding.change_detail = fault ? explain(difference) : "";
    (fault && is_accepted(difference.change) ? baselined : findings).push_back(std::move(finding));
  }
  for (const Finding* finding : comparison.gone) {
    if (is_fault(finding)) fixed.push_back(as_fixed(*finding));
  }
  const auto unchecked = std::ranges::count_if(comparison.unchecked, is_fault);

  now.baseline = name;
  now.findings = std::move(findings);
  now.baselined = std::move(baselined);
  now.fixed = std::move(fixed);
  for (auto* list : {&now.findings, &now.baselined, &now.fixed}) report::sort_findings(*list);

  std::erase_if(now.remarks, [](const std::string& remark) { return remark.starts_with(kRemarkStart); });
  if (!baseline.complete()) {
    now.remarks.push_back(
        fmt::format("{}it was made from incomplete evidence, so old findings may look new", kRemarkStart));
  }
  if (unchecked > 0) {
    now.remarks.push_back(fmt::format("{}{} could not be checked, as not every program ran to a successful end",
                                      kRemarkStart, report::format_count(unchecked, "known finding")));
  }
}

}  // namespace gpuleak::ci
