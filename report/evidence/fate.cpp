#include "report/evidence/fate.h"

#include <algorithm>
#include <utility>

#include "report/system/host.h"

namespace gpuleak::report {

Fate settle(record::Process& process, const RunFile* run, bool maps_ledger) {
  if (process.state != ProcessState::running) return {.surely_ended = true};
  process.state = ProcessState::terminated;
  if (run != nullptr) {
    if (!run->ending.signal) return {.replaced = true};
    process.signal = run->ending.signal;
    return {.last_seen = std::exchange(process.end_time, std::max(process.end_time, run->end_time)),
            .surely_ended = true};
  }
  const Liveness liveness = liveness_of(process.identity, maps_ledger);
  if (liveness == Liveness::running) {
    process.state = ProcessState::running;
    process.end_time = std::max(process.end_time, monotonic_now());
  }
  return {.replaced = liveness == Liveness::replaced, .elsewhere = liveness == Liveness::elsewhere};
}

}  // namespace gpuleak::report
