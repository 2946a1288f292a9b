// A tracker over a ledger in plain memory, read back the way a report reads it.
#pragma once
#include <atomic>
#include <deque>
#include <map>

#include "interpose/model/tracker.h"
#include "report/format/process_json.h"

namespace gpuleak::test {

constexpr model::Result kSuccess{model::Outcome::success, 0};
constexpr model::Result kRefused{model::Outcome::bad_argument, 1};
constexpr model::Result kShutDown{model::Outcome::shut_down, 4};
constexpr model::Result kUnrelatedFailure{model::Outcome::other, 719};

class MemoryStorage : public ledger::Storage {
 public:
  Extent extend(size_t size) override {
    return {std::as_writable_bytes(std::span(extents_.emplace_back(size / sizeof(Line)))), fault};
  }

  const char* fault = nullptr;

 private:
  struct alignas(ledger::kGranule) Line {
    std::array<std::byte, ledger::kGranule> bytes;
  };
  std::deque<std::vector<Line>> extents_;
};

inline uint64_t ticking_clock() {
  static std::atomic<uint64_t> now{0};
  return ++now;
}

struct Model {
  Model() {
    record::Identity identity;
    identity.pid = 1;
    ledger.notice(ledger::Topic::identity, record::marker_text(identity));
  }

  // A stack that consists of its name.
  ledger::Id stack(std::string_view name) { return ledger.append(ledger::Stack{{}, ledger.text(name), 0, 0}).id; }
  model::Caller at(const std::string& name, uint64_t time = 0) {
    ledger::Id& id = stacks[name];
    if (id == 0) id = stack(name);
    return {actor, id, time};
  }

  void release(const model::Caller& caller, Resource kind, uint64_t address, model::Result result) {
    tracker.settle(caller, tracker.claim(caller, {kind, address}), {kind}, result);
  }

  record::Process read() { return record::read_ledger(ledger.pieces()); }

  // "kind resource xCOUNT", with "held" for what is still live.
  std::vector<std::string> summary() {
    const record::Process process = read();
    std::vector<std::string> lines;
    const auto add = [&](std::string_view kind, Resource resource, uint64_t count) {
      lines.push_back(std::string(kind) + " " + std::string(name_of(resource)) + " x" + std::to_string(count));
    };
    for (const auto& incident : process.incidents) add(name_of(incident.kind), incident.resource, incident.count);
    for (const auto& holding : process.holdings) add("held", holding.resource, holding.count);
    return lines;
  }

  MemoryStorage storage;
  ledger::Ledger ledger{storage};
  model::Tracker tracker{ledger, ticking_clock};
  model::Actor actor;
  std::map<std::string, ledger::Id> stacks;
};

using Lines = std::vector<std::string>;

}  // namespace gpuleak::test
