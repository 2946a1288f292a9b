// A finding's stacks as JSON holds them: the calls in one object and their frames in another, under the same keys.
#pragma once
#include <array>
#include <optional>
#include <vector>

#include "report/model/report.h"

namespace gpuleak::report {

struct StackKey {
  const char* key;
  TraceRef Stacks::*trace;
};

constexpr auto kEvents = std::to_array<StackKey>({{"acquired", &Stacks::acquired},
                                                  {"released", &Stacks::released},
                                                  {"imported", &Stacks::imported},
                                                  {"offending", &Stacks::offending}});

struct StoredCalls {
  std::array<std::optional<Trace>, kEvents.size()> by_event;  // without their frames
};

struct StoredFrames {
  std::array<std::optional<std::vector<Frame>>, kEvents.size()> by_event;
};

struct StoredStacks {
  StoredCalls calls;
  StoredFrames frames;
};

StoredStacks to_stored(const Stacks& stacks);
// Throws FormatError.
Stacks from_stored(StoredStacks stored);

}  // namespace gpuleak::report
