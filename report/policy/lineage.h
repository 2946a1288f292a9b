// What an earlier report had of each call path of a later one, wherever either puts the site.
#pragma once
#include "report/policy/pairing.h"

namespace gpuleak::report {

// Of one line's faults, or of its notes. Whether a leak is lost can differ from run to run, so twins go together.
struct Lineage {
  std::vector<const Finding*> findings;  // of the later report
  const Finding* partner = nullptr;      // one of the earlier, if any
  std::vector<Path> paths;               // those of `findings` that count
  std::vector<Path> earlier;             // the same call paths, in the earlier report
  std::vector<Path> vanished;            // other ways to the line that it had
  std::vector<Path> added;               // of `paths`, those that it lacks
  bool was_note = false;                 // it had one of `paths` only as a note
};

struct Lineages {
  std::vector<Lineage> of_later;
  std::set<const Finding*> still_there;  // of the earlier report
  std::set<const Finding*> in_doubt;     // as in Pairing
};

Lineages trace_lineages(const Report& before, const Report& after);

}  // namespace gpuleak::report
