#include "report/model/growth_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "report/format/text_tools.h"
#include "report/model/findings.h"
#include "report/model/phrases.h"

namespace gpuleak::report {
namespace {

using Group = std::vector<Finding>;  // the largest first

// Sizes differ by a step from run to run, and the site should not. So of the largest, the first in the source leads.
const Finding& leader_of(const Group& group) {
  const Usage most = group.front().usage;
  return *std::ranges::min_element(group, {}, [&](const Finding& line) {
    const bool is_large =
        most.bytes != 0 ? line.usage.bytes >= most.bytes / 4 * 3 : line.usage.count >= most.count / 4 * 3;
    return std::tuple(!is_large, line.owner != kApplication, !line.site,
                      line.site ? std::string_view(line.site->file) : "", line.site ? line.site->line : 0);
  });
}

std::string describe_line(const Finding& line) {
  std::string text = "  " + format_amount(line.resource, line.usage);
  if (!line.site) return text + " inside " + line.owner;
  Frame site = *line.site;
  site.file = file_name(site.file);
  return text + " at " + format_place(site, "");
}

void add_rates(Growth& growth, const Growth& more) {
  const double before = growth.bytes_per_second;
  growth.bytes_per_second += more.bytes_per_second;
  growth.count_per_second += more.count_per_second;
  add(growth.peak, more.peak);
  if (growth.seconds_until_full && growth.bytes_per_second > 0)
    *growth.seconds_until_full *= before / growth.bytes_per_second;
}

Finding sum_of(const Group& group, const std::vector<Process>& processes) {
  constexpr size_t kMostListed = 8;
  const Finding& leader = leader_of(group);
  Finding sum = leader;
  std::vector<Path> paths;
  for (const Finding& line : group) {
    if (line.resource != sum.resource) continue;
    std::ranges::move(paths_of(line), std::back_inserter(paths));
    if (&line != &leader && sum.growth && line.growth) add_rates(*sum.growth, *line.growth);
  }
  set_paths(sum, std::move(paths), processes);
  sum.stacks = leader.stacks;
  const auto held = std::ranges::find_if(group, [](const Finding& line) { return !line.held_by.empty(); });
  if (held != group.end())
    std::tie(sum.held_by, sum.contents, sum.help) = std::tie(held->held_by, held->contents, held->help);
  sum.notes.push_back(held != group.end()
                          ? fmt::format("they were made at {} lines:", group.size())
                          : fmt::format("{} lines grow together, so look for one cause:", group.size()));
  for (const Finding& line : std::span(group).first(std::min(group.size(), kMostListed)))
    sum.notes.push_back(describe_line(line));
  return sum;
}

// Empty if it stands alone. A holder's growth and what tests left in it are two findings.
std::string group_of(const Finding& finding) {
  return finding.grows_with.empty() ? "" : fmt::format("{} {}", name_of(finding.kind), finding.grows_with);
}

}  // namespace

void fold_growth(Report& report) {
  std::map<std::string, Group> groups;
  for (const Finding& finding : report.findings) {
    if (!finding.grows_with.empty()) groups[group_of(finding)].push_back(finding);
  }
  std::erase_if(groups, [](const auto& group) { return group.second.size() == 1; });
  if (groups.empty()) return;
  std::erase_if(report.findings, [&](const Finding& line) { return groups.contains(group_of(line)); });
  for (auto& [name, group] : groups) {
    std::ranges::stable_sort(group, larger, &Finding::usage);
    report.findings.push_back(sum_of(group, report.processes));
    std::ranges::move(group, std::back_inserter(report.growing_lines));
  }
  sort_findings(report.findings);
}

void unfold_growth(Report& report) {
  if (report.growing_lines.empty()) return;
  std::set<std::string> groups;
  for (const Finding& line : report.growing_lines) groups.insert(group_of(line));
  groups.erase("");
  std::erase_if(report.findings, [&](const Finding& sum) { return groups.contains(group_of(sum)); });
  std::ranges::move(std::exchange(report.growing_lines, {}), std::back_inserter(report.findings));
  sort_findings(report.findings);
}

}  // namespace gpuleak::report
