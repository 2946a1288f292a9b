// Makes one report of any number of processes, taken one at a time so that only the result stays in memory.
#pragma once
#include <map>
#include <set>

#include "report/merge/finding_set.h"
#include "report/merge/memory_summary.h"
#include "report/merge/pool_summary.h"
#include "report/rules/ipc_join.h"

namespace gpuleak::report {

class Merger {
 public:
  Merger(Symbols& symbols, const KnownLibraries& libraries) : origins_(symbols, libraries) {}

  void add(const record::Process& process, const Fate& fate);
  // A process that the preload was loaded into, whether or not it used CUDA.
  void add_presence(const record::Identity& identity);
  void add_run(Run run) { report_.runs.push_back(std::move(run)); }
  void add_problem(Cause cause, std::string message) { report_.problems.push_back({cause, std::move(message)}); }

  Report finish();

 private:
  struct Job {
    int32_t expected = 0;
    std::set<int32_t> seen;
  };

  void add_remarks(const record::Process& process);
  void add_stack_limit(const record::Process& process);
  void find_missing_ranks();

  Origins origins_;
  FindingSet findings_;
  IpcJoin ipc_;
  MemorySummary memory_;
  PoolSummary pools_;
  std::map<std::string, Job> jobs_;
  std::set<std::string> remarks_;
  std::set<std::string> tests_;
  uint64_t ipc_dropped_ = 0;
  Report report_;
};

}  // namespace gpuleak::report
