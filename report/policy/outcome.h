// Whether a run went far enough to be judged. Every output, and the comparison with a baseline, asks here.
#pragma once
#include <cstddef>
#include <optional>

#include "report/model/report.h"

namespace gpuleak::report {

struct Outcome {
  // Numbers of processes.
  size_t killed = 0;
  size_t replaced = 0;
  size_t running = 0;
  size_t succeeded = 0;
  size_t failed = 0;
  // Of the commands that `gpuleak run` started.
  std::optional<Ending> killed_command;
  bool command_failed = false;

  // Otherwise the absence of leaks proves nothing.
  [[nodiscard]] bool finished() const { return killed + replaced + running == 0 && !killed_command; }
  // Otherwise the absence of a known finding does not show that it was fixed.
  [[nodiscard]] bool all_succeeded() const { return finished() && failed == 0 && succeeded > 0; }
};

Outcome outcome_of(const Report& report);

}  // namespace gpuleak::report
