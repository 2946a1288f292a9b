#include "report/format/singletons.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace gpuleak::record {

std::vector<bool> find_singletons(std::span<const Holding> holdings, const PathOf& path_of) {
  std::vector<bool> singletons(holdings.size());
  const auto may_be_one = [](const Holding& holding) { return holding.may_be_singleton && holding.count == 1; };
  if (std::ranges::none_of(holdings, may_be_one)) return singletons;

  std::map<std::tuple<size_t, Resource, int32_t>, std::vector<size_t>> by_path;
  for (size_t i = 0; i < holdings.size(); ++i) {
    if (!holdings[i].kept) by_path[{path_of(holdings[i].stack), holdings[i].resource, holdings[i].device}].push_back(i);
  }
  for (const auto& entry : by_path) {
    const std::vector<size_t>& members = entry.second;
    std::set<uint32_t> threads;
    const bool once = std::ranges::all_of(members, [&](size_t i) {
      const Holding& holding = holdings[i];
      return may_be_one(holding) &&
             (members.size() == 1 || (holding.thread_lives && threads.insert(holding.thread).second));
    });
    for (const size_t i : members) singletons[i] = once;
  }
  return singletons;
}

}  // namespace gpuleak::record
