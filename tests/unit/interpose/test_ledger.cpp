#include <catch2/catch.hpp>
#include <cstring>
#include <fstream>
#include <iterator>

#include "report/format/ledger_view.h"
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

// A record as a later release might write it.
template <class Record, ledger::Type kLaterType = Record::kType>
struct Grown {
  static constexpr ledger::Type kType = kLaterType;
  Record known;
  std::array<uint64_t, 20> added;
};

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

// From a run of the same program.
TEST_CASE("A version 2 ledger and its report still say the same") {
  const record::Process stored = record::parse_process(fixture("version2.json"));
  CHECK(record::to_json_text(read_whole(fixture("version2.ledger"))) == record::to_json_text(stored));
  CHECK(stored.incidents.size() == 3);
  CHECK(stored.out_of_memory.at(0).totals.size() == 2);
  CHECK(stored.ipc.size() == 1);
  CHECK(std::ranges::count(stored.holdings, "halo", &record::Holding::name) == 1);
}

TEST_CASE("A damaged ledger is refused") {
  std::string content = fixture(GENERATE("version1.ledger", "version2.ledger"));
  SECTION("empty") { content.clear(); }
  SECTION("truncated") { content.resize(content.size() / 2); }
  SECTION("of a later version") { content.at(offsetof(ledger::Header, version)) = ledger::kVersion + 1; }
  SECTION("cut inside its header") { content.resize(offsetof(ledger::Header, peaks) + 1); }
  SECTION("no ledger at all") { content.at(0) = 'x'; }
  CHECK_THROWS_AS(read_whole(content), FormatError);
}

TEST_CASE("A header that misstates its size is refused") {
  std::string content = fixture("version2.ledger");
  const uint64_t granules = GENERATE(uint64_t{0}, uint64_t{1} << 20, uint64_t{1} << 58);
  std::memcpy(&content.at(offsetof(ledger::Header, granules)), &granules, sizeof granules);
  CHECK_THROWS_AS(read_whole(content), FormatError);
}

TEST_CASE_METHOD(Model, "What a later release adds to a ledger is passed over") {
  ledger::Incident incident{};
  incident.usage.count = 2;
  std::array<uint64_t, 20> added{};
  added.fill(UINT64_MAX);
  SECTION("fields of a record") {
    ledger.append(Grown<ledger::Incident>{incident, added});
    tracker.acquire(at("create"), {.resource = Resource::event, .address = 1});
    CHECK(summary() == Lines{"leak unknown x2", "held event x1"});
  }
  SECTION("a type of record") {
    ledger.append(Grown<ledger::Incident, ledger::Type{200}>{incident, added});
    tracker.acquire(at("create"), {.resource = Resource::event, .address = 1});
    CHECK(summary() == Lines{"held event x1"});
  }
  SECTION("fields of the header") {
    // What lay before this incident now counts as header, so the identity is given again.
    const std::string identity = record::marker_text(read().identity);
    ledger.append(incident);
    ledger.header().granules = ledger.append(incident).id;
    ledger.notice(ledger::Topic::identity, identity);
    CHECK(summary() == Lines{"leak unknown x2"});
  }
}

TEST_CASE_METHOD(Model, "A kind of fault that only a later release knows is refused, not passed over") {
  ledger::Incident incident{};
  incident.usage.count = 1;
  incident.kind = Kind{255};
  ledger.append(incident);
  CHECK_THROWS_AS(read(), FormatError);
}

TEST_CASE_METHOD(Model, "Fields that a record's writer did not know read as zero") {
  const ledger::Id id = ledger.append(ledger::Label{{}, 7}).id;
  ledger.text(std::string(200, 'x'));
  const std::vector<record::Bytes> pieces = ledger.pieces();
  const auto grown = ledger::View(pieces).get<Grown<ledger::Thread, ledger::Type::label>>(id);
  CHECK(grown.known.last_call_time == 7);
  CHECK(grown.added == std::array<uint64_t, 20>{});
}

TEST_CASE_METHOD(Model, "Equal labels share a record, and an empty one needs none") {
  const auto named = [&](ledger::Id label, std::string_view name) {
    return ledger.relabel(label, [&](ledger::Label& changed) { changed.name = ledger.text(name); });
  };
  const ledger::Id halo = named(0, "halo");
  const ledger::Id grid = named(halo, "grid");
  CHECK(grid != halo);
  CHECK(ledger.at<ledger::Label>(halo).name == ledger.text("halo"));
  CHECK(named(grid, "halo") == halo);
  CHECK(named(halo, "") == 0);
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
