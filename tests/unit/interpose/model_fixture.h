// The model and the checks, over a ledger in plain memory that is read back the way a report reads it.
#pragma once
#include <atomic>
#include <deque>
#include <map>

#include "interpose/checks/changes.h"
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

// What the recorder keeps for one thread.
struct Thread {
  model::Thread model;
  checks::All::PerThread checks;
};

// Stands for the recorder's Call, with a stack that is given rather than taken.
struct Call {
  model::Tracker& tracker() const { return its_tracker; }
  model::Caller caller() const { return {thread.model, stack, time}; }
  checks::All::PerThread& per_thread() const { return thread.checks; }
  void tell(const auto& event) const { checks.tell(*this, event); }
  bool ask(const auto& event) const { return checks.ask(*this, event); }

  model::Tracker& its_tracker;
  checks::All& checks;
  Thread& thread;
  ledger::Id stack;
  uint64_t time;
};

struct Model {
  Model() {
    record::Identity identity;
    identity.pid = 1;
    ledger.notice(ledger::Topic::identity, record::marker_text(identity));
  }

  // A stack that consists of its name.
  ledger::Id stack(std::string_view name) { return ledger.append(ledger::Stack{{}, ledger.text(name), 0, 0}).id; }
  Call call(const std::string& name, uint64_t time = 0) {
    ledger::Id& id = stacks[name];
    if (id == 0) id = stack(name);
    return {tracker, checks, thread, id, time};
  }
  model::Caller at(const std::string& name, uint64_t time = 0) { return call(name, time).caller(); }

  static void release(const Call& call, Resource kind, uint64_t address, model::Result result) {
    checks::release(call, {kind, address}, {kind}, result);
  }

  static void use(const Call& call, Resource kind, uint64_t handle, model::Result result) {
    checks::UsedHandles handles;
    handles.add(kind, handle);
    if (!call.ask(checks::Screening{handles})) return;
    std::vector<checks::PendingFault> pending;
    call.tell(checks::Using{handles, pending});
    for (const checks::PendingFault& fault : pending) call.tell(checks::Answered{fault, result});
  }

  static void destroy_context(const Call& call, uint64_t identity) { checks::destroy_context(call, identity); }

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
  checks::All checks;
  Thread thread;
  std::map<std::string, ledger::Id> stacks;
};

using Lines = std::vector<std::string>;

}  // namespace gpuleak::test
