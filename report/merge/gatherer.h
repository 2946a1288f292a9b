// Makes one report of files of every kind: records, markers, run files and saved reports.
#pragma once
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "report/evidence/evidence.h"
#include "report/merge/merger.h"

namespace gpuleak::report {

class Gatherer {
 public:
  Gatherer(Symbols& symbols, const KnownLibraries& libraries, const Selection& selection)
      : merger_(symbols, libraries), selection_(selection) {}

  // Run files come first.
  void add(Evidence evidence, bool in_folder);
  void add_problem(Problem problem);
  // `attribution_changed`: by --own, --wrapper or --libraries.
  Report finish(bool attribution_changed);

 private:
  bool admit(const record::Identity& identity);
  void add_process(Recorded& recorded, const std::string& file);
  [[nodiscard]] const RunFile* run_of(const record::Identity& identity) const;
  [[nodiscard]] std::vector<std::string> survivors_of(const RunFile& run) const;
  void add_runs();

  Merger merger_;
  const Selection& selection_;
  std::multimap<std::pair<std::string, uint32_t>, RunFile> runs_;  // by the child's host and pid
  std::set<std::pair<std::string, uint32_t>> running_;             // recorded processes, likewise
  std::set<std::string> loaded_runs_;
  std::vector<Report> saved_;
  std::vector<Report> saved_in_folders_;
  size_t elsewhere_ = 0;
  bool unreadable_ = false;
};

}  // namespace gpuleak::report
