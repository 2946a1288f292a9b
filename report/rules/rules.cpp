#include "report/rules/rules.h"

#include <array>

namespace gpuleak::report {

Rule observe_holdings, judge_leftovers, observe_missing_shutdown, excuse_singletons, excuse_pools, observe_idle_pools,
    excuse_death_test, observe_growth, observe_violations, explain_captures, explain_gpu_fault, observe_fatal_reset,
    observe_out_of_memory, observe_idle_contexts;

Observations apply_rules(const ProcessView& view) {
  constexpr std::array kRules{
      observe_holdings,          // what was held at the end, or swept away with its context
      judge_leftovers,           // of those, what a test left behind
      observe_missing_shutdown,  // before the singletons, among which a framework's own would be
      excuse_singletons,        excuse_pools,
      observe_growth,      // after the holdings, since growth is folded into a leak that is an error
      observe_violations,  // every kind that the preload's checks record
      explain_captures,         explain_gpu_fault,
      observe_fatal_reset,  // after the violations, which explain a crash better
      observe_out_of_memory,    observe_idle_contexts, observe_idle_pools, excuse_death_test,
  };
  Observations observations;
  for (Rule* rule : kRules) rule(view, observations);
  return observations;
}

}  // namespace gpuleak::report
