// How much each pool that tells has reserved and used on each GPU, over time.
#pragma once
#include <array>

#include "interpose/model/timeline.h"
#include "interpose/system/spin_lock.h"

namespace gpuleak::recorder {

class Reserves {
 public:
  explicit Reserves(ledger::Ledger& ledger) : ledger_(ledger) {}

  void set(PoolKind kind, int16_t device, record::PoolUsage usage, uint64_t time);
  // Zeros if it has said nothing.
  record::PoolUsage latest(PoolKind kind, int16_t device);

 private:
  struct Pool {
    system::SpinLock lock;
    ledger::Pool* stored = nullptr;
    uint64_t due = 0;  // 0 until it is stored
    record::PoolUsage peak;
    model::Sampler reserved;
    model::Sampler used;
  };
  static constexpr size_t kMostDevices = 64;

  Pool* find(PoolKind kind, int16_t device);
  void update(Pool& pool, PoolKind kind, int16_t device, record::PoolUsage usage, uint64_t time);

  ledger::Ledger& ledger_;
  std::array<std::array<Pool, kMostDevices>, kPoolKindTable.size()> pools_;
};

}  // namespace gpuleak::recorder
