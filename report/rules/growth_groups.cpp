#include "report/rules/growth_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/model/phrases.h"
#include "report/rules/uses.h"

namespace gpuleak::report {
namespace {

using Line = std::pair<const Place*, Resource>;

Line line_of(const Observation& growth) { return {growth.acquired->place, growth.resource}; }

// Sizes differ by a step from run to run, and the finding's id must not. So of the largest, the first in the source
// leads.
const Observation& leader_of(const Observations& group, const std::map<Line, Usage>& totals) {
  Usage most;
  for (const auto& [line, total] : totals) most = larger(total, most) ? total : most;
  return *std::ranges::min_element(group, {}, [&](const Observation& growth) {
    const Usage& total = totals.at(line_of(growth));
    const bool is_large = most.bytes != 0 ? total.bytes >= most.bytes / 4 * 3 : total.count >= most.count / 4 * 3;
    const Frame* site = growth.at->trace->site_frame();
    return std::tuple(!is_large, growth.owner != kApplication, site == nullptr,
                      site != nullptr ? std::string_view(site->file) : "", site != nullptr ? site->line : 0,
                      growth.resource);
  });
}

void fold_into_leader(Observations& group) {
  constexpr size_t kMostListed = 5;
  std::map<Line, Usage> totals;
  for (const Observation& growth : group) add(totals[line_of(growth)], growth.usage);
  Observation leader = leader_of(group, totals);
  Growth sum = *leader.growth;
  sum.bytes_per_second = sum.count_per_second = 0;
  sum.peak = {};
  for (const Observation& growth : group) {
    if (growth.resource != leader.resource) continue;
    sum.bytes_per_second += growth.growth->bytes_per_second;
    sum.count_per_second += growth.growth->count_per_second;
    add(sum.peak, growth.growth->peak);
  }
  if (sum.seconds_until_full && sum.bytes_per_second > 0)
    *sum.seconds_until_full *= leader.growth->bytes_per_second / sum.bytes_per_second;

  std::ranges::stable_sort(group, larger, [&](const Observation& growth) { return totals.at(line_of(growth)); });
  // What a library keeps for each of them says nothing more.
  std::erase_if(group, [&](const Observation& growth) {
    const bool follows = growth.resource != leader.resource && growth.owner != kApplication;
    if (follows) totals.erase(line_of(growth));
    return follows;
  });
  const size_t lines = totals.size();
  if (lines > 1) leader.notes.push_back(fmt::format("{} lines grow together, so look for one cause:", lines));
  for (const Observation& growth : group) {
    if (lines == 1 || lines - totals.size() == kMostListed) break;
    if (const auto total = totals.extract(line_of(growth)))
      leader.notes.push_back(
          fmt::format("  {}{}", format_amount(growth.resource, total.mapped()), at_site_of(growth.at)));
  }
  for (Observation& growth : group) {
    const Origin* acquired = growth.acquired;
    const Usage usage = growth.resource == leader.resource ? growth.usage : Usage();
    growth = leader;
    growth.acquired = acquired;
    growth.usage = usage;
    growth.growth = sum;
  }
}

}  // namespace

void group_growth(Observations& growths) {
  // What is too small for a warning says nothing beside one.
  std::ranges::stable_sort(growths, {}, &Observation::severity);
  std::vector<Observations> groups;
  for (Observation& growth : growths) {
    const auto group = std::ranges::find_if(groups, [&](const Observations& one) {
      return growth.climb && one.front().climb && climb_together(*growth.climb, *one.front().climb);
    });
    if (group == groups.end()) {
      groups.push_back({std::move(growth)});
    } else if (growth.severity == group->front().severity) {
      group->push_back(std::move(growth));
    }
  }
  growths.clear();
  for (Observations& group : groups) {
    fold_into_leader(group);
    std::ranges::move(group, std::back_inserter(growths));
  }
}

}  // namespace gpuleak::report
