// Counts faults. Equal ones share a record, so a loop of them takes no more room than one.
#pragma once
#include <map>
#include <tuple>

#include "interpose/model/types.h"

namespace gpuleak::model {

// The resource that a fault concerns, as far as it is known.
struct Subject {
  Resource resource = Resource::unknown;
  uint64_t address = 0;
  uint64_t bytes = 0;
  int16_t device = -1;
  Id acquired = 0;
  Id released = 0;
  Id label = 0;
  uint32_t checkpoint = 0;  // only of a leak
  Id during = 0;            // as ledger::Incident's
  ledger::Use use{};
  Id capture = 0;
};

// One fault in an incident's count, which can be withdrawn.
struct CountedFault {
  Id incident = 0;
  uint64_t bytes = 0;
  explicit operator bool() const { return incident != 0; }
};

class Incidents {
 public:
  explicit Incidents(ledger::Ledger& ledger) : ledger_(ledger) {}

  CountedFault add(Kind kind, const Subject& subject, Id offending, uint32_t thread, uint64_t time, int32_t result);
  void set_result(CountedFault fault, int32_t result);
  void withdraw(CountedFault fault);
  void restore(CountedFault fault);
  // It only ever rises, and wraps around.
  uint32_t added() const { return added_; }

 private:
  using UseBits = std::array<uint64_t, sizeof(ledger::Use) / sizeof(uint64_t)>;

  ledger::Ledger& ledger_;
  std::atomic<uint32_t> added_{0};
  std::mutex mutex_;
  std::map<std::tuple<Kind, Resource, int16_t, Id, Id, Id, Id, uint32_t, Id, UseBits, Id>,
           ledger::Ref<ledger::Incident>>
      records_;
};

}  // namespace gpuleak::model
