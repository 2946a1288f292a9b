#pragma once
#include "interpose/model/incidents.h"
#include "interpose/model/usage.h"

namespace gpuleak::model {

// What the model keeps for one thread. Only that thread touches it.
struct Actor {
  uint32_t thread = 0;
  Charge last_charge;                      // for taking back a failure that the runtime then retries
  ledger::OutOfMemory* refused = nullptr;  // its latest allocation, if that failed
  uint64_t refusals = 0;                   // how many in a row
  Account account;
};

}  // namespace gpuleak::model
