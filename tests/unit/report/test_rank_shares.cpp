#include <algorithm>
#include <catch2/catch.hpp>

#include "report/model/findings.h"
#include "report/model/rank_shares.h"

namespace gpuleak::report {
namespace {

// Site i holds `sites - i` bytes in each rank.
Report shared_among(size_t sites, int32_t ranks) {
  Report report;
  const Timeline some{1024, 1024, {1}};
  for (size_t i = 0; i < sites; ++i)
    report.sites.push_back({Resource::device_memory, std::make_shared<Trace>(), {}, {}, some, some});
  RankShares shares;
  for (int32_t rank = 0; rank < ranks; ++rank) {
    for (size_t i = 0; i < sites; ++i) {
      const Usage held{1, sites - i};
      add(report.sites[i].at_peak, held);
      shares.add(report.sites, i, {rank, held, {}, some, some});
    }
  }
  return report;
}

size_t timelines_by_rank(const SiteUsage& site) {
  return static_cast<size_t>(
      std::ranges::count_if(site.by_rank, [](const RankShare& share) { return !share.bytes.empty(); }));
}

TEST_CASE("a small job keeps every rank's share, with one timeline") {
  Report report = shared_among(3, 4);
  RankShares::limit(report, growing_stacks(report));
  for (const SiteUsage& site : report.sites) {
    CHECK(timelines_by_rank(site) == 4);
    CHECK(site.by_rank.at(3).rank == 3);
    CHECK(site.by_rank.at(3).count.empty());
  }
}

TEST_CASE("a large job keeps whole sets of shares for its largest sites, while it is merged too") {
  constexpr size_t kRanks = 256;
  Report report = shared_among(300, kRanks);
  size_t held = 0;
  for (const SiteUsage& site : report.sites) held += site.by_rank.size();
  CHECK(held <= 2 * RankShares::kMostShares);
  RankShares::limit(report, growing_stacks(report));
  for (size_t i = 0; i < report.sites.size(); ++i) {
    CHECK(report.sites[i].by_rank.size() == (i < RankShares::kMostShares / kRanks ? kRanks : 0));
    CHECK(timelines_by_rank(report.sites[i]) == (i < RankShares::kMostTimelines / kRanks ? kRanks : 0));
  }
}

TEST_CASE("a small site that grows has its ranks' timelines before the large ones") {
  Report report = shared_among(40, 64);
  const bool grows = GENERATE(false, true);
  Finding& finding = report.findings.emplace_back();
  finding.stacks.acquired = report.sites.back().trace;
  if (grows) finding.growth.emplace();
  RankShares::limit(report, growing_stacks(report));
  CHECK(timelines_by_rank(report.sites.back()) == (grows ? 64 : 0));
}

}  // namespace
}  // namespace gpuleak::report
