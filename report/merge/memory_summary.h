// Peaks and their holders, memory over time, and the driver's figure beside the tracked one.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "report/model/rank_shares.h"
#include "report/rules/observation.h"

namespace gpuleak::report {

class MemorySummary {
 public:
  // Also fills the timelines and GPUs of `process`.
  void add(const ProcessView& view, Process& process);
  // The report's findings are there already.
  void finish(Report& report);

 private:
  void add_peaks(const ProcessView& view);
  void add_sites(const ProcessView& view);
  void add_gpu(const ProcessView& view, const record::Device& device);

  std::map<Resource, Peak> peaks_;
  std::map<std::pair<const Origin*, Resource>, size_t> site_positions_;
  std::vector<SiteUsage> sites_;
  RankShares rank_shares_;
  std::map<std::string, Gpu> gpus_;
};

// Derives the peak figures and the unexplained growth from the GPU's timelines.
void compare_with_driver(Gpu& gpu);

}  // namespace gpuleak::report
