// Allocations that the driver refused, with who held what at that moment.
#pragma once
#include <map>

#include "interpose/model/actor.h"

namespace gpuleak::model {

struct Refusal {
  Resource resource;
  int16_t device;
  uint64_t request;
  uint64_t gpu_free = 0;
  uint64_t gpu_total = 0;
  record::PoolUsage driver_pool;
  record::PoolUsage tensor_pool;
};

class FailedAllocations {
 public:
  FailedAllocations(ledger::Ledger& ledger, UsageBook& usage) : ledger_(ledger), usage_(usage) {}

  void refused(const Caller& caller, const Refusal& refusal);
  void succeeded(Actor& actor, Resource resource, uint64_t bytes) {
    if (actor.refused != nullptr && bytes != 0) judge_retry(actor, resource, bytes);
  }

 private:
  void judge_retry(Actor& actor, Resource resource, uint64_t bytes);

  ledger::Ledger& ledger_;
  UsageBook& usage_;
  std::mutex mutex_;
  std::map<std::pair<Id, int16_t>, ledger::OutOfMemory*> records_;
};

}  // namespace gpuleak::model
