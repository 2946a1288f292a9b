// What a correct program does on purpose is only a note.
#include "report/rules/rules.h"

namespace gpuleak::report {

void excuse_singletons(const ProcessView& /*view*/, Observations& out) {
  for (Observation& leak : out) {
    if (leak.excuse != Excuse::singleton) continue;
    leak.severity = Severity::note;
    leak.notes.clear();
    leak.help.clear();
  }
}

void excuse_death_test(const ProcessView& view, Observations& out) {
  if (!view.record.death_test) return;
  std::erase_if(out, [](const Observation& observation) { return is_about_holding(observation.kind); });
  for (Observation& observation : out) {
    observation.severity = Severity::note;
    observation.excuse = Excuse::death_test;
    observation.help = "nothing: a death test does this on purpose";
  }
}

}  // namespace gpuleak::report
