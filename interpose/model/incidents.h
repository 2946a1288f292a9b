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
  Id name = 0;
};

// One counted fault, which can be taken back.
struct Charge {
  Id incident = 0;
  uint64_t bytes = 0;
  explicit operator bool() const { return incident != 0; }
};

class Incidents {
 public:
  explicit Incidents(ledger::Ledger& ledger) : ledger_(ledger) {}

  Charge charge(Kind kind, const Subject& subject, Id offending, uint32_t thread, uint64_t time, int32_t result);
  void set_result(Charge charge, int32_t result);
  void drop(Charge charge);
  void reinstate(Charge charge);

 private:
  ledger::Ledger& ledger_;
  std::mutex mutex_;
  std::map<std::tuple<Kind, Resource, int16_t, Id, Id, Id, Id>, ledger::Ref<ledger::Incident>> records_;
};

}  // namespace gpuleak::model
