#include "report/model/findings.h"

#include <algorithm>
#include <tuple>

namespace gpuleak::report {
namespace {

std::vector<Share> by_process(std::vector<Share> shares) {
  if (!std::ranges::is_sorted(shares, {}, &Share::process)) std::ranges::sort(shares, {}, &Share::process);
  std::vector<Share> totals;
  for (const Share& share : shares) {
    if (totals.empty() || totals.back().process != share.process) totals.push_back({share.process, {}});
    add(totals.back().usage, share.usage);
  }
  return totals;
}

std::vector<TestShare> by_name(std::vector<TestShare> tests) {
  std::ranges::stable_sort(tests, {}, &TestShare::name);
  std::vector<TestShare> totals;
  for (TestShare& test : tests) {
    if (!totals.empty() && totals.back().name == test.name) {
      add(totals.back().usage, test.usage);
    } else {
      totals.push_back(std::move(test));
    }
  }
  return totals;
}

auto gravity(const Finding& finding) {
  const Frame* site = finding.site ? &*finding.site : nullptr;
  return std::tuple(finding.severity, is_about_holding(finding.kind), finding.owner != kApplication,
                    finding.reach != Reach::lost, finding.reach == Reach::referenced, ~finding.usage.bytes,
                    ~finding.usage.count, site != nullptr ? std::string_view(site->file) : "",
                    site != nullptr ? site->line : 0, std::string_view(finding.id));
}

}  // namespace

std::vector<Path> paths_of(const Finding& finding) {
  if (!finding.paths.empty()) return finding.paths;
  return {{finding.severity, finding.usage, finding.shares, finding.stacks, finding.tests}};
}

std::set<const Trace*> growing_stacks(const Report& report) {
  std::set<const Trace*> growing;
  for (const Finding& finding : report.findings) {
    if (!finding.growth) continue;
    for (const Path& path : paths_of(finding)) growing.insert(path.stacks.acquired.get());
  }
  return growing;
}

void set_paths(Finding& finding, std::vector<Path> paths, const std::vector<Process>& processes) {
  std::ranges::stable_sort(paths, [](const Path& a, const Path& b) {
    return a.severity != b.severity ? a.severity < b.severity : larger(a.usage, b.usage);
  });
  finding.severity = paths.front().severity;
  finding.stacks = paths.front().stacks;
  finding.usage = {};
  std::vector<Share> shares;
  std::vector<TestShare> tests;
  for (Path& path : paths) {
    path.shares = by_process(std::move(path.shares));
    add(finding.usage, path.usage);
    shares.insert(shares.end(), path.shares.begin(), path.shares.end());
    path.tests = by_name(std::move(path.tests));
    tests.insert(tests.end(), path.tests.begin(), path.tests.end());
  }
  finding.tests = by_name(std::move(tests));
  finding.shares = by_process(std::move(shares));
  finding.paths = paths.size() > 1 ? std::move(paths) : std::vector<Path>();

  if (!finding.shares.empty()) finding.ranks.clear();
  for (const Share& share : finding.shares) {
    if (const auto rank = processes.at(share.process).rank) finding.ranks.push_back(*rank);
  }
  std::ranges::sort(finding.ranks);
  finding.ranks.erase(std::unique(finding.ranks.begin(), finding.ranks.end()), finding.ranks.end());
}

void sort_findings(std::vector<Finding>& findings) {
  std::ranges::sort(findings, [](const Finding& a, const Finding& b) { return gravity(a) < gravity(b); });
}

}  // namespace gpuleak::report
