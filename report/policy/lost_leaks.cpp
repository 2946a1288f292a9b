#include "report/policy/lost_leaks.h"

#include <algorithm>

#include "report/model/findings.h"
#include "report/model/wording.h"

namespace gpuleak::report {
namespace {

void allow(Finding& leak) {
  // Its growth was part of the leak, and is a warning without it.
  if (leak.growth) {
    leak.kind = Kind::growth;
    leak.reach.reset();
  } else {
    leak.excuse = Excuse::referenced;
  }
  leak.severity = leak.growth ? row_of(Kind::growth).severity : Severity::note;
  for (Path& path : leak.paths) path.severity = leak.severity;
  leak.help = advice(leak);
}

void explain_doubt(Finding& leak) {
  if (leak.reach_doubt.empty()) return;
  const std::string note =
      "--leaks lost cannot spare it, since whether it is still referenced is unknown: " + leak.reach_doubt;
  if (std::ranges::count(leak.notes, note) == 0) leak.notes.push_back(note);
}

}  // namespace

void allow_referenced(Report& report) {
  for (std::vector<Finding>* list : {&report.findings, &report.baselined}) {
    for (Finding& finding : *list) {
      if (finding.kind != Kind::leak || finding.severity == Severity::note) continue;
      if (finding.reach == Reach::referenced) {
        allow(finding);
      } else if (finding.reach != Reach::lost) {
        explain_doubt(finding);
      }
    }
    sort_findings(*list);
  }
}

}  // namespace gpuleak::report
