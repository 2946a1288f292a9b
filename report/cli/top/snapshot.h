// One reading of a run, in the terms that the screen shows. No text here is escaped yet.
#pragma once
#include <string>
#include <vector>

#include "report/cli/top/rates.h"

namespace gpuleak::cli {

// A site or a process.
struct Row {
  std::string key;  // the same in the next snapshot
  report::Usage held;
  Rate rate;
  bool growing = false;  // steadily, as a finding says
  std::vector<uint64_t> trend;
  std::string kind;  // the site's resource, or the process's state
  std::string label;
  std::string short_label;  // a site's, without its folders
  std::vector<std::string> details;
};

struct GpuLoad {
  std::string name;
  uint64_t total = 0;
  uint64_t used = 0;  // as the driver last said
  uint64_t tracked = 0;
  bool unexplained_grows = false;
};

struct Alert {
  Severity severity = Severity::note;
  std::string text;
};

struct Snapshot {
  std::string summary;
  bool readable = false;
  std::vector<GpuLoad> gpus;  // fullest first; none once the run has ended
  std::vector<Alert> alerts;
  std::vector<Row> sites;
  std::vector<Row> processes;
};

// `seconds` is on any steady clock.
Snapshot take_snapshot(const report::Report& report, double seconds, Rates& rates, const std::string& source_root);

}  // namespace gpuleak::cli
