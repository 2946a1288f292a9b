#include <catch2/catch.hpp>
#include <set>

#include "interpose/stack/stack_store.h"
#include "tests/unit/interpose/model_fixture.h"

namespace gpuleak::test {
namespace {

constexpr uint32_t kLimit = 320;
constexpr size_t kDepth = 20;

struct Stacks {
  // Frames that are alike but for the one at `place`, counted from the innermost.
  ledger::Id native(size_t place, uint32_t value) {
    std::vector<ledger::NativeFrame> frames(kDepth, {1, 0});
    frames.at(place).address = value + 2;
    return store.frames(frames, false);
  }
  ledger::Id python(size_t place, uint32_t value) {
    std::vector<ledger::PythonFrame> frames(kDepth, {0, 0, 1, 0});
    frames.at(place).line = value + 2;
    return store.frames(frames, false);
  }
  ledger::NativeFrames native_of(ledger::Id stack) {
    return ledger.at<ledger::NativeFrames>(ledger.at<ledger::Stack>(stack).native);
  }

  MemoryStorage storage;
  ledger::Ledger ledger{storage};
  stack::StackStore store{ledger, {kLimit, [] { return 0; }}};
};

}  // namespace

TEST_CASE_METHOD(Stacks, "a stack that was stored before the limit stays whole after it") {
  const ledger::Id first = store.stack({0, native(kDepth - 1, 0), 0});
  ledger::Id last = 0;
  for (uint32_t path = 1; path < kLimit - 1; ++path) last = store.stack({0, native(kDepth - 1, path), 0});
  CHECK(native_of(last).cut == ledger::Cut::none);
  CHECK(ledger.header().stack_limit == 0);

  for (uint32_t path = kLimit; path < 2 * kLimit; ++path) last = store.stack({0, native(kDepth - 1, path), 0});
  CHECK(native_of(last).cut == ledger::Cut::past_limit);
  CHECK(native_of(last).count == 16);
  CHECK(ledger.header().stack_limit == kLimit);
  CHECK(store.stack({0, native(kDepth - 1, 0), 0}) == first);
}

TEST_CASE_METHOD(Stacks, "few lists of frames that are paired in many ways make few stacks") {
  std::set<ledger::Id> stacks;
  for (uint32_t pair = 0; pair < 100 * 100; ++pair)
    stacks.insert(store.stack({0, native(kDepth - 1, pair / 100), python(kDepth - 1, pair % 100)}));
  CHECK(stacks.size() >= kLimit);
  CHECK(stacks.size() <= kLimit + 4);
}

TEST_CASE_METHOD(Stacks, "paths that differ near their inner ends keep fewer frames, but those that they share") {
  std::set<ledger::Id> stacks;
  ledger::Id last = 0;
  for (uint32_t path = 0; path < 50 * kLimit; ++path) stacks.insert(last = store.stack({0, native(5, path), 0}));
  CHECK(native_of(last).count == 5);
  CHECK(stacks.size() < kLimit * 3 / 2);
}

}  // namespace gpuleak::test
