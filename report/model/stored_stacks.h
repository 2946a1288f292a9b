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

template <class Part>
struct ByEvent {
  std::array<std::optional<Part>, kEvents.size()> by_event;
};
using StoredCalls = ByEvent<Trace>;  // without their frames
using StoredFrames = ByEvent<std::vector<Frame>>;

struct StoredStacks {
  StoredCalls calls;
  StoredFrames frames;
};

StoredStacks to_stored(const Stacks& stacks);
// Throws FormatError.
Stacks from_stored(StoredStacks stored);

// Of one finding. A path in full takes some 250 bytes for each frame, and a packed one three or four.
constexpr size_t kMostPathsInFull = 1000;

using CallIndices = ByEvent<uint32_t>;
using FrameIndices = ByEvent<std::vector<uint32_t>>;

struct PackedPath {
  Path amounts;  // its stacks do not count
  CallIndices calls;
  FrameIndices frames;
};

struct PackedPaths {
  std::vector<Trace> calls;  // without their frames
  std::vector<Frame> frames;
  std::vector<PackedPath> paths;
};

struct StoredPaths {
  std::vector<Path> in_full;
  std::optional<PackedPaths> more;
};

StoredPaths to_stored(const std::vector<Path>& paths);
// Throws FormatError.
std::vector<Path> from_stored(StoredPaths stored);

}  // namespace gpuleak::report
