// What a framework's pool last said of itself on each GPU, for explaining a failed allocation. It needs no recorder.
#pragma once
#include "interpose/ledger/ledger.h"

namespace gpuleak::adapters {

class LatestPoolUsage {
 public:
  void set(int16_t device, record::PoolUsage usage) {
    if (!has(device)) return;
    ledger::publish(pools_[static_cast<size_t>(device)].reserved, usage.reserved);
    ledger::publish(pools_[static_cast<size_t>(device)].used, usage.used);
  }

  // Zeros if no pool was heard from.
  record::PoolUsage get(int16_t device) const {
    if (!has(device)) return {};
    const record::PoolUsage& pool = pools_[static_cast<size_t>(device)];
    return {ledger::observe(pool.reserved), ledger::observe(pool.used)};
  }

 private:
  bool has(int16_t device) const { return static_cast<size_t>(device) < pools_.size(); }

  std::array<record::PoolUsage, 128> pools_{};
};

inline constinit LatestPoolUsage pool_usage;

}  // namespace gpuleak::adapters
