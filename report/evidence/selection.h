#pragma once
#include <set>
#include <string>

namespace gpuleak::report {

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

}  // namespace gpuleak::report
