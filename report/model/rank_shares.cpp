#include "report/model/rank_shares.h"

#include <algorithm>

namespace gpuleak::report {
namespace {

bool take_from(size_t& room, size_t wanted) {
  if (wanted > room) return false;
  room -= wanted;
  return true;
}

}  // namespace

void RankShares::add(std::vector<SiteUsage>& sites, size_t index, RankShare share) {
  if (dropped_.contains(index)) return;
  (share.at_peak.bytes + share.at_end.bytes > 0 ? share.count : share.bytes) = {};
  if (sites[index].by_rank.empty()) shared_.push_back(index);
  sites[index].by_rank.push_back(std::move(share));
  if (++shares_ > 2 * kMostShares) drop_smallest(sites);
}

void RankShares::drop_smallest(std::vector<SiteUsage>& sites) {
  std::ranges::stable_sort(shared_, larger,
                           [&](size_t i) { return std::min(sites[i].at_peak, sites[i].at_end, larger); });
  size_t room = kMostShares;
  std::vector<size_t> kept;
  for (const size_t index : shared_) {
    if (take_from(room, sites[index].by_rank.size())) {
      kept.push_back(index);
    } else {
      sites[index].by_rank = std::vector<RankShare>();
      dropped_.insert(index);
    }
  }
  shared_ = std::move(kept);
  shares_ = kMostShares - room;
}

void RankShares::limit(Report& report, const std::set<const Trace*>& growing) {
  std::vector<SiteUsage*> sites;
  sites.reserve(report.sites.size());
  for (SiteUsage& site : report.sites) sites.push_back(&site);
  std::stable_partition(sites.begin(), sites.end(),
                        [&](const SiteUsage* site) { return growing.contains(site->trace.get()); });
  size_t shares = kMostShares;
  size_t timelines = kMostTimelines;
  for (SiteUsage* site : sites) {
    if (!take_from(shares, site->by_rank.size())) site->by_rank.clear();
    if (!site->count.empty() && take_from(timelines, site->by_rank.size())) continue;
    for (RankShare& share : site->by_rank) share.bytes = share.count = {};
  }
}

}  // namespace gpuleak::report
