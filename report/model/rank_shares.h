// Keeps what each rank held of each stack, within bounds: stacks times ranks would outgrow the rest of a report.
#pragma once
#include <set>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

// A site has the shares of all its ranks or of none, and likewise their timelines. The smallest sites lose theirs.
class RankShares {
 public:
  static constexpr size_t kMostShares = 16384;
  static constexpr size_t kMostTimelines = 2048;

  // The share is counted in sites[index] already.
  void add(std::vector<SiteUsage>& sites, size_t index, RankShare share);
  // For the finished report, whose sites are in order of size.
  static void limit(Report& report, const std::set<const Trace*>& growing);

 private:
  void drop_smallest(std::vector<SiteUsage>& sites);

  std::vector<size_t> shared_;
  std::set<size_t> dropped_;
  size_t shares_ = 0;
};

}  // namespace gpuleak::report
