#pragma once
#include "interpose/model/incidents.h"
#include "interpose/model/usage.h"

namespace gpuleak::model {

// What the model keeps for one thread. Only that thread touches it.
struct Thread {
  uint32_t id = 0;
  Id test_label = 0;        // of the test that runs during its latest call
  CountedFault last_fault;  // for withdrawing a failure that the runtime then retries
  Account account;
};

}  // namespace gpuleak::model
