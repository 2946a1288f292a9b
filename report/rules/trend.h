// Tells growth from set-up, warm-up, a sawtooth and a cache, by the work that a process did. No clock decides anything.
#pragma once
#include <map>
#include <optional>
#include <span>

#include "report/model/report.h"

namespace gpuleak::report {

using Sites = std::span<const record::Site* const>;

// What is known of the code that acquires.
enum class Maker : uint8_t {
  program,
  framework,      // the layers of one pass through a model look like steps
  backward_pass,  // likewise, and there are many more
};

struct Climb {
  Growth growth;
  record::Progress from;
  record::Progress to;
  Usage gain;
  bool is_small = false;
};

// Of these sites together. Each of `stacks` must have come back a few times.
std::optional<Climb> find_climb(Sites sites, size_t stacks, Maker maker, const record::Process& process);

// What all the stacks of one line held, as the calls went by.
class LineHistory {
 public:
  LineHistory(Sites all, const record::Process& process);

  // Whether these sites, which include those that climb, hold hardly more than before: one caller's resources have
  // replaced another's, as in a cache.
  [[nodiscard]] bool only_replaces_others(const Climb& climb) const;

 private:
  std::map<uint64_t, Usage> held_from_;  // by the number of calls
  Usage kept_;
};

bool climb_together(const Climb& a, const Climb& b);

}  // namespace gpuleak::report
