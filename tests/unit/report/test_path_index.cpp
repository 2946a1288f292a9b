// The index only saves time, so it must find whatever a comparison of each pair would.
#include <catch2/catch.hpp>
#include <random>

#include "report/policy/path_index.h"

namespace gpuleak::report {
namespace {

// From so few choices that many are alike in one way or another.
Frame random_frame(std::minstd_rand& random) {
  const auto one_of = [&](uint32_t count) { return static_cast<uint32_t>(random() % count); };
  Frame frame;
  frame.function = "f" + std::to_string(one_of(6)) + (one_of(4) == 0 ? "(int)" : "()");
  frame.offset = one_of(2);
  frame.recovered = one_of(5) == 0;
  if (one_of(6) == 0) return frame;
  frame.file = one_of(8) == 0 ? "/src/other.cpp" : "/src/app.cpp";
  frame.line = 1 + one_of(2);
  if (one_of(6) == 0) return frame;
  frame.source = "call(" + std::to_string(one_of(2)) + ");";
  if (one_of(6) != 0) frame.standing = {one_of(3) == 0 ? "TEST(a,b)" : "", one_of(2), one_of(2), one_of(3)};
  return frame;
}

std::vector<CallPath> random_paths(std::minstd_rand& random, StepTable& table) {
  std::vector<CallPath> paths;
  for (int i = 0; i < 60; ++i) {
    std::vector<Frame> frames(1 + random() % 6);
    for (Frame& frame : frames) frame = random_frame(random);
    Trace trace;
    trace.frames = std::move(frames);
    trace.site = 0;
    paths.emplace_back(&trace, table);
  }
  return paths;
}

TEST_CASE("the index of call paths finds each that has the same callers, and spares most others") {
  const Likeness likeness = GENERATE(Likeness::unmoved, Likeness::same_text, Likeness::edited);
  std::minstd_rand random(GENERATE(range(1U, 9U)));
  StepTable table;
  const std::vector<CallPath> earlier = random_paths(random, table);
  PathIndex index(likeness);
  std::vector<PathIndex::Group> groups;
  groups.reserve(earlier.size());
  for (const CallPath& was : earlier) groups.push_back(index.add(was.callers()));

  size_t same = 0;
  size_t missed = 0;
  size_t offered = 0;
  for (const CallPath& is : random_paths(random, table)) {
    const std::vector<PathIndex::Group> found = index.similar_to(is.callers());
    for (size_t i = 0; i < earlier.size(); ++i) {
      const bool is_found = std::ranges::binary_search(found, groups[i]);
      const bool is_same = earlier[i].has_callers_of(is, likeness);
      same += is_same ? 1 : 0;
      offered += is_found ? 1 : 0;
      missed += is_same && !is_found ? 1 : 0;
    }
  }
  CHECK(missed == 0);
  CHECK(same > 0);
  CHECK(offered < 2 * same);
}

}  // namespace
}  // namespace gpuleak::report
