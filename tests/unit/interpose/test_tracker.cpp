#include <catch2/catch.hpp>

#include "interpose/model/graph_memory.h"
#include "interpose/model/primary_retains.h"
#include "tests/unit/interpose/model_fixture.h"

namespace gpuleak::test {
namespace {

using enum Resource;
constexpr uint64_t kAddress = 0x1000;
constexpr uint64_t kBytes = 256;

struct WithMemory : Model {
  WithMemory() { allocate(); }
  void allocate() {
    tracker.acquire(at("alloc"), {.resource = device_memory,
                                  .address = kAddress,
                                  .bytes = kBytes,
                                  .context = &tracker.contexts().open(1, 0),
                                  .device = 0,
                                  .dies_with_context = true});
  }
};

}  // namespace

TEST_CASE_METHOD(WithMemory, "Memory is held until it is released") {
  CHECK(summary() == Lines{"held device-memory x1"});
  release(call("free"), device_memory, kAddress, kSuccess);
  CHECK(summary().empty());
}

TEST_CASE_METHOD(WithMemory, "A second release shows the whole history") {
  release(call("first"), device_memory, kAddress, kSuccess);
  const Call freeing = call("second");
  checks::Release under_way;
  checks::begin_release(freeing, {device_memory, kAddress}, under_way);
  const record::Process process = read();
  REQUIRE(summary() == Lines{"double-release device-memory x1"});
  const record::Incident& incident = process.incidents.front();
  const auto name = [&](std::optional<record::StackIndex> stack) {
    return stack ? process.stacks.at(*stack).call : "";
  };
  CHECK(Lines{name(incident.acquired), name(incident.released), name(incident.offending)} ==
        Lines{"alloc", "first", "second"});
  CHECK_FALSE(incident.result);

  SECTION("and stands if the driver refuses") {
    checks::end_release(freeing, under_way, {device_memory}, kRefused);
    CHECK(read().incidents.at(0).result == 1);
  }
  SECTION("and is dropped if the driver accepts, since the address was given out unseen") {
    checks::end_release(freeing, under_way, {device_memory}, kSuccess);
    CHECK(summary().empty());
  }
}

TEST_CASE_METHOD(WithMemory, "An address may be given out again before its release returns") {
  const Call freeing = call("free");
  checks::Release under_way;
  checks::begin_release(freeing, {device_memory, kAddress}, under_way);
  allocate();
  checks::end_release(freeing, under_way, {device_memory}, kSuccess);
  CHECK(summary() == Lines{"held device-memory x1"});
}

TEST_CASE_METHOD(WithMemory, "A refused release is one fault, and the memory is not also a leak") {
  const auto [kind, offset, result, expected] = GENERATE(table<Resource, uint64_t, model::Result, std::string>({
      {device_memory, 0, kUnrelatedFailure, "failed-release"},
      {device_memory, 0, kShutDown, "call-after-shutdown"},
      {pinned_memory, 0, kRefused, "mismatched-release"},
      {stream, 0, kRefused, "mismatched-release"},
      {device_memory, kBytes - 1, kRefused, "invalid-release"},
  }));
  release(call("wrong"), kind, kAddress + offset, result);
  CHECK(summary() == Lines{expected + " device-memory x1"});
}

TEST_CASE_METHOD(WithMemory, "A pointer just past an allocation does not excuse it") {
  release(call("wrong"), device_memory, kAddress + kBytes, kRefused);
  CHECK(summary() == Lines{"invalid-release device-memory x1", "held device-memory x1"});
}

TEST_CASE_METHOD(WithMemory, "What a context sweeps away is a leak, until its owner turns up") {
  tracker.acquire(at("async"), {.resource = pool_memory, .address = 2 * kAddress, .bytes = 1});
  destroy_context(call("reset"), 1);
  CHECK(summary() == Lines{"leak device-memory x1", "held pool-memory x1"});
  release(call("free"), device_memory, kAddress, kRefused);
  CHECK(summary() == Lines{"release-after-context-destroyed device-memory x1", "held pool-memory x1"});
}

TEST_CASE_METHOD(WithMemory, "A refused copy is explained by freed memory only") {
  CHECK_FALSE(call("copy").ask(checks::AddressRefused{kAddress + 8, kRefused}));
  release(call("free"), device_memory, kAddress, kSuccess);
  CHECK_FALSE(call("copy").ask(checks::AddressRefused{kAddress + kBytes, kRefused}));
  CHECK(call("copy").ask(checks::AddressRefused{kAddress + 8, kRefused}));
  CHECK(summary() == Lines{"use-after-release device-memory x1"});
}

TEST_CASE_METHOD(Model, "A counted resource needs one release for each acquire") {
  for (int i = 0; i < 2; ++i)
    tracker.acquire(at("open"), {.resource = ipc_mapping, .address = kAddress, .counted = true});
  release(call("close"), ipc_mapping, kAddress, kSuccess);
  CHECK(summary() == Lines{"held ipc-mapping x1"});
  release(call("close"), ipc_mapping, kAddress, kSuccess);
  CHECK(summary().empty());
}

TEST_CASE_METHOD(Model, "What is remembered of the dead is bounded, and the latest are remembered") {
  constexpr uint64_t kRemembered = model::kShards * model::kDeadPerShard;
  for (uint64_t handle = 1; handle <= 4 * kRemembered; ++handle) {
    tracker.acquire(at("create"), {.resource = event, .address = handle});
    release(call("destroy"), event, handle, kSuccess);
  }
  uint64_t dead = 0;
  uint64_t recent = 0;
  for (uint64_t handle = 1; handle <= 4 * kRemembered; ++handle) {
    if (!tracker.is_dead({event, handle})) continue;
    ++dead;
    if (handle > 4 * kRemembered - kRemembered / 4) ++recent;
  }
  CHECK(dead <= kRemembered);
  CHECK(recent == kRemembered / 4);
  CHECK(ledger.header().length < 2 * kRemembered * sizeof(ledger::Slot));
}

TEST_CASE_METHOD(Model, "A primary release ends the retain of the nearest code") {
  model::PrimaryRetains retains;
  const auto release_primary = [&](const Call& call, int16_t device, uint64_t code, model::Result result) {
    checks::release_primary(call, retains, device, code, result);
  };
  retains.retain(tracker, at("library"), 0, 0x9000);
  retains.retain(tracker, at("program"), 0, 0x1000);
  release_primary(call("release"), 0, 0x9100, kSuccess);
  const record::Process process = read();
  CHECK(process.stacks.at(process.holdings.at(0).stack).call == "program");
  release_primary(call("release"), 0, 0x1100, kSuccess);
  CHECK(summary().empty());
  for (const int16_t device : {int16_t{0}, int16_t{1}})
    release_primary(call("surplus"), device, 0, {model::Outcome::no_context, 201});
  CHECK(summary() == Lines{"double-release context x1", "invalid-release context x1"});
}

TEST_CASE_METHOD(Model, "A graph's memory exists from its launch, once however often it is relaunched") {
  model::GraphMemory memory;
  const model::Key source(graph, 1);
  const model::Key exec(graph_exec, 2);
  memory.add_allocation(source, kAddress, kBytes, 0, at("node").stack, false);
  const bool frees = GENERATE(false, true);
  if (frees) memory.add_free(source, kAddress, at("free node").stack);
  memory.copy(source, exec);
  memory.forget(source);
  CHECK(summary().empty());
  for (int i = 0; i < 3; ++i) memory.launch(tracker, at("launch"), exec);
  CHECK(summary() == (frees ? Lines{} : Lines{"held graph-memory x1"}));
}

TEST_CASE_METHOD(WithMemory, "A failed allocation names the holders, and a like one that follows is its retry") {
  call("big").tell(checks::AllocationFailed{device_memory, 0, 1000});
  const uint64_t next = GENERATE(1000U, 8U);
  call("host").tell(checks::Acquired{{.resource = pinned_memory, .address = 1, .bytes = 1000}});
  call("retry").tell(checks::Acquired{{.resource = device_memory, .address = 2, .bytes = next}});
  const record::OutOfMemory failure = read().out_of_memory.at(0);
  CHECK(failure.holders.at(0).usage == record::Usage{1, kBytes});
  CHECK(failure.recovered == (next == 1000 ? 1 : 0));
}

TEST_CASE_METHOD(Model, "A site's history covers a run of any length in the same room") {
  constexpr uint64_t kHour = 3'600'000'000'000;
  for (uint64_t hour = 1; hour <= 1000; ++hour) {
    tracker.acquire(at("create", hour * kHour), {.resource = event, .address = hour});
  }
  const record::Series series = read().sites.at(0).live;
  REQUIRE(series.samples.size() >= ledger::kSamples / 2);
  REQUIRE(series.samples.size() <= ledger::kSamples);
  for (size_t i = 0; i < series.samples.size(); ++i) {
    CHECK(series.samples[i].count >= (i + 1) * series.interval / kHour);
    CHECK(series.samples[i].count <= (i + 2) * series.interval / kHour);
  }
}

TEST_CASE_METHOD(Model, "Each site keeps its share of the peak") {
  tracker.acquire(at("early"), {.resource = device_memory, .address = 1, .bytes = 10});
  tracker.acquire(at("large"), {.resource = device_memory, .address = 2, .bytes = 90});
  release(call("free"), device_memory, 2, kSuccess);
  tracker.acquire(at("late"), {.resource = device_memory, .address = 3, .bytes = 50});
  const record::Process process = read();
  std::map<std::string, uint64_t> shares;
  for (const record::Site& site : process.sites) shares[process.stacks.at(site.stack).call] = site.at_peak.bytes;
  CHECK(process.peaks.at(0).usage == record::Usage{2, 100});
  CHECK(shares == std::map<std::string, uint64_t>{{"early", 10}, {"large", 90}, {"late", 0}});
}

TEST_CASE_METHOD(Model, "The IPC log says how many ended spans it has dropped") {
  for (uint64_t handle = 1; handle <= model::kEndedIpcSpans + 5; ++handle) {
    tracker.acquire(at("alloc"), {.resource = device_memory, .address = kAddress});
    tracker.share({device_memory, kAddress}, handle, true);
    release(call("free"), device_memory, kAddress, kSuccess);
  }
  const record::Process process = read();
  CHECK(process.ipc.size() == model::kEndedIpcSpans);
  CHECK(process.ipc_dropped == 5);
}

}  // namespace gpuleak::test
