#include <catch2/catch.hpp>
#include <fstream>
#include <iterator>

#include "report/format/process_reader.h"
#include "tests/unit/interpose/model_fixture.h"

namespace gpuleak::test {
namespace {

std::string fixture(const std::string& name) {
  std::ifstream file(FIXTURES "/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

record::Process read_whole(const std::string& content) {
  const record::Bytes piece = std::as_bytes(std::span(content));
  return record::read_ledger({&piece, 1});
}

}  // namespace

// Both fixtures come from one run of fixtures/version1.cpp. They must never be made anew: add a version instead.
TEST_CASE("A version 1 ledger and a version 1 report still say the same") {
  const record::Process stored = record::parse_process(fixture("version1.json"));
  CHECK(record::to_json_text(read_whole(fixture("version1.ledger"))) == record::to_json_text(stored));
  CHECK(stored.identity.rank == 1);
  CHECK(stored.incidents.size() == 3);
  CHECK(stored.out_of_memory.size() == 1);
  CHECK(stored.ipc.size() == 1);
  CHECK(std::ranges::count(stored.holdings, "halo", &record::Holding::name) == 1);
  CHECK(record::parse_marker(fixture("version1.marker")).pid == stored.identity.pid);
}

TEST_CASE("A damaged ledger is refused") {
  std::string content = fixture("version1.ledger");
  SECTION("empty") { content.clear(); }
  SECTION("truncated") { content.resize(content.size() / 2); }
  SECTION("of a later version") { ++content.at(offsetof(ledger::Header, version)); }
  SECTION("no ledger at all") { content.at(0) = 'x'; }
  CHECK_THROWS_AS(read_whole(content), FormatError);
}

TEST_CASE_METHOD(Model, "A record whose writer was killed is passed over") {
  ledger::Incident incident{};
  incident.usage.count = 1;
  const auto stored = ledger.append(incident);
  tracker.acquire(at("create"), {.resource = Resource::event, .address = 1});
  CHECK(summary().size() == 2);
  stored->prefix.type = ledger::Type::unfinished;
  CHECK(summary() == Lines{"held event x1"});
}

TEST_CASE_METHOD(Model, "A ledger that outgrows its file goes on in memory, and says that it is incomplete") {
  CHECK(read().complete);
  storage.fault = "the disk is full";
  for (uint64_t handle = 1; handle <= 5000; ++handle)
    tracker.acquire(at("create"), {.resource = Resource::event, .address = handle});
  const record::Bytes in_file = ledger.pieces().front();
  for (const record::Process& process : {read(), record::read_ledger({&in_file, 1})}) {
    CHECK_FALSE(process.complete);
    CHECK(process.incomplete_cause == "the disk is full");
    CHECK(process.holdings.size() == 1);
  }
}

}  // namespace gpuleak::test
