// From a run, or what one recorded, to the exit status: the steps that `run`, `report` and `memcheck` share.
#pragma once
#include <functional>
#include <optional>

#include "report/cli/arguments/request.h"

namespace gpuleak::cli {

class Check {
 public:
  // Shows a report, and gives its exit status.
  using Show = std::function<int(report::Report&)>;

  struct Result {
    int status;
    RunOutcome outcome;
    bool is_clean = false;  // every process has ended, and there is no error or warning to come back to
  };

  // Reads all of the user's files, so that a mistake in one shows before a long job rather than after it.
  Check(const AnalysisOptions& analysis, std::string baseline, Show show);

  int read(const std::vector<std::filesystem::path>& paths, const report::Selection& selection = {});

  // The program's own failure comes before the report's status. Of a job's ranks, only the last shows a report.
  Result run(const RunOptions& options);

 private:
  int judge(report::Report result);

  Loader loader_;
  std::string baseline_name_;
  std::optional<report::Report> baseline_;
  Show show_;
};

// The check of `run` and `report`: with a progress bar, and in the formats that were asked for.
Check presenting_check(const Request& request, Presentation presentation);

}  // namespace gpuleak::cli
