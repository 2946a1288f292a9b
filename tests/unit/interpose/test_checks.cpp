// How events reach checks, and the faults that the tracker's own tests leave out.
#include <catch2/catch.hpp>

#include "interpose/hooks/arguments.h"
#include "tests/unit/interpose/model_fixture.h"

namespace gpuleak::test {
namespace {

using enum Resource;

struct News {};
struct Question {
  int answered_by;
};
struct Unheard {};

template <int kNumber>
struct Listener {
  void on(auto& heard, const News& /*event*/) { heard.push_back(kNumber); }
  bool on(auto& heard, const Question& event) {
    heard.push_back(kNumber);
    return event.answered_by == kNumber;
  }
};
struct Deaf {};
using Listeners = checks::CheckList<Listener<1>, Deaf, Listener<2>, Listener<3>>;

std::vector<model::Key> keys_of(const checks::UsedHandles& handles) {
  std::vector<model::Key> keys;
  handles.for_each([&](model::Key key) { keys.push_back(key); });
  return keys;
}

}  // namespace

TEST_CASE("An event goes to each check that hears it, and a question only until it is answered") {
  Listeners listeners;
  std::vector<int> heard;
  SECTION("told") {
    listeners.tell(heard, News{});
    CHECK(heard == std::vector{1, 2, 3});
  }
  SECTION("answered") {
    CHECK(listeners.ask(heard, Question{2}));
    CHECK(heard == std::vector{1, 2});
  }
  SECTION("not answered") {
    CHECK_FALSE(listeners.ask(heard, Question{0}));
    CHECK(heard == std::vector{1, 2, 3});
  }
  STATIC_REQUIRE(Listeners::kHears<News>);
  STATIC_REQUIRE_FALSE(Listeners::kHears<Unheard>);
}

TEST_CASE("A call's handles are found by type, without the null and built-in streams") {
  checks::UsedHandles handles;
  CUlaunchConfig launch{};
  launch.hStream = reinterpret_cast<CUstream>(0x100);
  hooks::add_handles(handles, 5, static_cast<const CUlaunchConfig*>(&launch), CU_STREAM_PER_THREAD,
                     reinterpret_cast<CUevent>(0x200), reinterpret_cast<CUgraph>(0x300));
  CHECK(keys_of(handles) == std::vector<model::Key>{{stream, 0x100}, {event, 0x200}});
}

TEST_CASE("A call's handles are bounded") {
  STATIC_REQUIRE(hooks::FewHandles<CUcontext, size_t, CUcontext, CUstream>);
  STATIC_REQUIRE_FALSE(hooks::FewHandles<CUcontext, CUevent, CUcontext, CUstream>);
  checks::UsedHandles handles;
  for (uint64_t handle = 1; handle <= 10; ++handle) handles.add(event, handle);
  CHECK(keys_of(handles) == std::vector<model::Key>{{event, 1}, {event, 2}, {event, 3}});
}

TEST_CASE_METHOD(Model, "A swept graph exec is a fault whatever the driver says, and a stream only if it refuses") {
  const Resource kind = GENERATE(graph_exec, stream);
  tracker.acquire(at("create"), {.resource = kind,
                                 .address = 8,
                                 .context = &tracker.contexts().open(1, 0),
                                 .device = 0,
                                 .dies_with_context = true});
  destroy_context(call("reset"), 1);
  use(call("launch"), kind, 8, kSuccess);
  CHECK(summary() == Lines{kind == graph_exec ? "use-after-context-destroyed graph-exec x1" : "leak stream x1"});
}

TEST_CASE_METHOD(Model, "A failure is untimely only after shutdown, and then explains its handle") {
  tracker.acquire(at("create"), {.resource = stream, .address = 8});
  CHECK_FALSE(call("wait").ask(checks::CallFailed{stream, 8, kUnrelatedFailure}));
  CHECK(summary() == Lines{"held stream x1"});
  CHECK(call("wait").ask(checks::CallFailed{stream, 8, kShutDown}));
  CHECK(summary() == Lines{"call-after-shutdown stream x1"});
}

TEST_CASE_METHOD(Model, "Each registration in an unmapped range is one fault, once") {
  for (const uint64_t address : {0x1000, 0x2000, 0x3000})
    tracker.acquire(at("register"), {.resource = host_registration, .address = address, .bytes = 0x1000});
  for (int i = 0; i < 2; ++i) call("munmap").tell(checks::HostMemoryUnmapped{0x1800, 0x3000});
  CHECK(summary() == Lines{"freed-while-registered host-registration x2", "held host-registration x1"});
}

}  // namespace gpuleak::test
