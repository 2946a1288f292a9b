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

Finding sum_of(const Group& group, const std::vector<Process>& processes) {
  constexpr size_t kMostListed = 8;
  const Finding& leader = leader_of(group);
  Finding sum = leader;
  Growth& growth = *sum.growth;
  std::vector<Path> paths;
  for (const Finding& line : group) {
    if (line.resource != sum.resource) continue;
    std::ranges::move(paths_of(line), std::back_inserter(paths));
    if (&line == &leader) continue;
    growth.bytes_per_second += line.growth->bytes_per_second;
    growth.count_per_second += line.growth->count_per_second;
    add(growth.peak, line.growth->peak);
  }
  set_paths(sum, std::move(paths), processes);
  sum.stacks = leader.stacks;
  if (growth.seconds_until_full && growth.bytes_per_second > 0)
    *growth.seconds_until_full *= leader.growth->bytes_per_second / growth.bytes_per_second;
  sum.notes.push_back(fmt::format("{} lines grow together, so look for one cause:", group.size()));
  for (const Finding& line : std::span(group).first(std::min(group.size(), kMostListed)))
    sum.notes.push_back(describe_line(line));
  return sum;
}

}  // namespace

void fold_growth(Report& report) {
  std::map<std::string, Group> groups;
  for (const Finding& finding : report.findings) {
    if (!finding.grows_with.empty() && finding.growth) groups[finding.grows_with].push_back(finding);
  }
  std::erase_if(groups, [](const auto& group) { return group.second.size() == 1; });
  if (groups.empty()) return;
  std::erase_if(report.findings, [&](const Finding& line) { return line.growth && groups.contains(line.grows_with); });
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
  for (const Finding& line : report.growing_lines) groups.insert(line.grows_with);
  std::erase_if(report.findings, [&](const Finding& sum) { return sum.growth && groups.contains(sum.grows_with); });
  std::ranges::move(std::exchange(report.growing_lines, {}), std::back_inserter(report.findings));
  sort_findings(report.findings);
}

}  // namespace gpuleak::report
