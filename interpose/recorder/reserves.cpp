#include "interpose/recorder/reserves.h"

#include <algorithm>

namespace gpuleak::recorder {

Reserves::Pool* Reserves::find(PoolKind kind, int16_t device) {
  const auto place = static_cast<size_t>(device);
  return place < kMostDevices ? &pools_[static_cast<size_t>(kind)][place] : nullptr;
}

void Reserves::set(PoolKind kind, int16_t device, record::PoolUsage usage, uint64_t time) {
  Pool* pool = find(kind, device);
  if (pool == nullptr) return;
  // PyTorch comes here for each tensor, so between samples it takes no lock.
  const record::PoolUsage peak{ledger::observe(pool->peak.reserved), ledger::observe(pool->peak.used)};
  if (time >= ledger::observe(pool->due) || usage.reserved > peak.reserved || usage.used > peak.used)
    return update(*pool, kind, device, usage, time);
  ledger::publish(pool->stored->reserved.now.bytes, usage.reserved);
  ledger::publish(pool->stored->used.now.bytes, usage.used);
}

[[gnu::noinline]] void Reserves::update(Pool& pool, PoolKind kind, int16_t device, record::PoolUsage usage,
                                        uint64_t time) {
  const std::lock_guard lock(pool.lock);
  if (pool.stored == nullptr) {
    if (usage.reserved == 0) return;
    pool.stored = ledger_.append(ledger::Pool{.device = device, .kind = kind}).record;
  }
  ledger::Pool& stored = *pool.stored;
  pool.reserved.catch_up(ledger_, stored.reserved, time);
  pool.used.catch_up(ledger_, stored.used, time);
  ledger::publish(stored.reserved.now.bytes, usage.reserved);
  ledger::publish(stored.used.now.bytes, usage.used);
  stored.peak = {std::max(stored.peak.reserved, usage.reserved), std::max(stored.peak.used, usage.used)};
  ledger::publish(pool.peak.reserved, stored.peak.reserved);
  ledger::publish(pool.peak.used, stored.peak.used);
  ledger::publish(pool.due, pool.used.due());
}

record::PoolUsage Reserves::latest(PoolKind kind, int16_t device) {
  Pool* pool = find(kind, device);
  if (pool == nullptr) return {};
  const std::lock_guard lock(pool->lock);
  if (pool->stored == nullptr) return {};
  return {ledger::observe(pool->stored->reserved.now.bytes), ledger::observe(pool->stored->used.now.bytes)};
}

}  // namespace gpuleak::recorder
