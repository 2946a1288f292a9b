// From paths to a finished report: read, symbolise, merge, attribute and suppress.
#pragma once
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "report/analyse/known_libraries.h"
#include "report/analyse/report.h"
#include "report/analyse/rule_text.h"
#include "report/analyse/suppressions.h"
#include "report/symbolise/symbols.h"

namespace gpuleak::cli {

using report::InputError;

struct AnalysisOptions {
  std::vector<std::string> own;
  std::vector<std::string> library_files;
  std::vector<std::string> suppression_files;
  std::vector<std::string> debug_folders;
  bool allow_no_cuda = false;
  bool progress = false;  // a bar on stderr, if that is a terminal and reading takes a while
};

// Picks one run out of a folder that others use too. The default takes everything.
struct Selection {
  std::string run_id;
  std::set<std::string> earlier;  // the names of the files that were there before the run
  bool needs_run_id = false;      // otherwise a new record without one counts as this run's
  bool running_only = false;

  // A run that was started inside this one is a part of it.
  [[nodiscard]] bool includes(const std::string& id) const {
    return run_id.empty() || (id.empty() ? !needs_run_id : id == run_id || id.starts_with(run_id + "/"));
  }
};

class Loader {
 public:
  // Throws InputError for a bad list or suppression file.
  explicit Loader(AnalysisOptions options);

  // A path is a report folder, a ledger, a process's JSON or a merged JSON report. Folders are listed anew on each
  // call, and symbols are kept. What is missing or unreadable does not throw: it is one of Report::problems.
  report::Report load(const std::vector<std::filesystem::path>& paths, const Selection& selection = {});

 private:
  AnalysisOptions options_;
  report::KnownLibraries libraries_;
  std::vector<report::Suppression> suppressions_;
  std::unique_ptr<report::Symbols> symbols_;
};

// The paths as given or, with none, $GPULEAK_DIR or else the newest run in the working directory. Throws InputError.
std::vector<std::filesystem::path> paths_or_newest_run(const std::vector<std::string>& given);

}  // namespace gpuleak::cli
