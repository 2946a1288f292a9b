// From paths to a finished report: read, symbolise, merge, attribute and suppress.
#pragma once
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "report/evidence/selection.h"
#include "report/format/input_error.h"
#include "report/format/known_libraries.h"
#include "report/model/report.h"
#include "report/policy/suppressions.h"
#include "report/symbolise/symbols.h"
#include "report/system/memory.h"

namespace gpuleak::cli {

using report::InputError;

struct AnalysisOptions {
  std::vector<std::string> own;
  std::vector<std::string> wrappers;
  std::vector<std::string> library_files;
  std::vector<std::string> suppression_files;
  std::vector<std::string> debug_folders;
  std::string source_root;  // where else to look for sources; empty if none was given
  bool only_lost_leaks = false;
  bool allow_no_cuda = false;
  bool progress = false;  // a bar on stderr, if that is a terminal and reading takes a while
};

inline AnalysisOptions with_progress(AnalysisOptions options) {
  options.progress = true;
  return options;
}

// For as long as these are loaded, judged and shown.
report::Activity reporting_on(const std::vector<std::filesystem::path>& paths);

class Loader {
 public:
  // Throws InputError for a bad list or suppression file.
  explicit Loader(AnalysisOptions options);

  // A path is a report folder, a ledger, a process's JSON or a merged JSON report. Folders are listed anew on each
  // call, and symbols are kept. What is missing or unreadable does not throw: it is one of Report::problems.
  report::Report load(const std::vector<std::filesystem::path>& paths, const report::Selection& selection = {});

 private:
  AnalysisOptions options_;
  report::KnownLibraries libraries_;
  std::vector<report::Suppression> suppressions_;
  std::unique_ptr<report::Symbols> symbols_;
};

}  // namespace gpuleak::cli
