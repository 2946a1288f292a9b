// What pools reserved and used, and how much lay in those that could not be seen into.
#pragma once
#include <set>

#include "report/rules/observation.h"

namespace gpuleak::report {

class PoolSummary {
 public:
  void add(const ProcessView& view);
  void finish(Report& report, std::set<std::string>& remarks);

 private:
  void add_unchecked(const ProcessView& view);

  std::vector<Pool> pools_;
  std::vector<UncheckedPool> unchecked_;
  std::set<const Library*> turned_off_;
  bool looked_ = false;
  bool heard_ = false;
};

// Each adds to the one that is like it, if there is one.
void add(std::vector<Pool>& total, Pool more);
void add(std::vector<UncheckedPool>& total, UncheckedPool more);

}  // namespace gpuleak::report
