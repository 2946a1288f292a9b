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
  const std::lock_guard lock(pool->lock);
  if (pool->stored == nullptr) {
    if (usage.reserved == 0) return;
    pool->stored = ledger_.append(ledger::Pool{.device = device, .kind = kind}).record;
  }
  ledger::Pool& stored = *pool->stored;
  pool->reserved.catch_up(ledger_, stored.reserved, time);
  pool->used.catch_up(ledger_, stored.used, time);
  stored.reserved.now = {1, usage.reserved};
  stored.used.now = {1, usage.used};
  stored.peak = {std::max(stored.peak.reserved, usage.reserved), std::max(stored.peak.used, usage.used)};
}

record::PoolUsage Reserves::latest(PoolKind kind, int16_t device) {
  Pool* pool = find(kind, device);
  if (pool == nullptr) return {};
  const std::lock_guard lock(pool->lock);
  if (pool->stored == nullptr) return {};
  return {pool->stored->reserved.now.bytes, pool->stored->used.now.bytes};
}

}  // namespace gpuleak::recorder
