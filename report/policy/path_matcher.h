// Which call path of an earlier report is which of a later one.
#pragma once
#include <deque>
#include <vector>

#include "report/policy/call_paths.h"

namespace gpuleak::report {

struct Line;

struct Way {
  Way(const Finding& finding, Path whole, StepTable& steps)
      : finding(&finding),
        path(std::move(whole)),
        route(leading_trace(path.stacks), steps),
        acquisition(path.stacks.offending ? path.stacks.acquired.get() : nullptr, steps) {}

  [[nodiscard]] bool is_note() const { return path.severity == Severity::note; }

  const Finding* finding;
  Path path;
  CallPath route;
  CallPath acquisition;            // of a fault that has an offending call
  const Line* taken_by = nullptr;  // of an earlier one
  std::vector<Way*> earlier;       // of a later one
};

// A finding and its twins.
struct Line {
  std::vector<const Finding*> findings;
  std::vector<Way> ways;
  std::vector<Line*> partners;  // of a later one
  bool hidden = false;
};

// Fills `taken_by` of the earlier ways and `earlier` of the later ones, whose lines have their partners.
void match_paths(std::deque<Line>& earlier, std::deque<Line>& later);

}  // namespace gpuleak::report
