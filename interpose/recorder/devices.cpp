#include "interpose/recorder/devices.h"

#include <algorithm>

namespace gpuleak::recorder {

void Devices::add(int16_t ordinal, const DeviceFacts& facts, ledger::Id opened) {
  const std::lock_guard lock(mutex_);
  if (ordinal < 0 || ordinal >= kMostDevices || known(ordinal)) return;
  const auto added = ledger_.append(ledger::Device{
      {}, ordinal, ledger_.text(facts.uuid), ledger_.text(facts.name), opened, facts.total_bytes, {}, 0});
  ++unused_;
  devices_[static_cast<size_t>(ordinal)].stored = added.record;
}

void Devices::mark_first_use(int16_t ordinal) {
  ledger::Device* device = stored(ordinal);
  if (device == nullptr || ledger::observe(device->used) != 0) return;
  if (__atomic_exchange_n(&device->used, 1, __ATOMIC_ACQ_REL) == 0) --unused_;
}

record::PoolUsage Devices::latest(int16_t ordinal) const {
  const ledger::Device* device = stored(ordinal);
  if (device == nullptr) return {};
  return {device->total_bytes, std::min(ledger::observe(device->driver_used.now.bytes), device->total_bytes)};
}

void Devices::sampled(int16_t ordinal, std::optional<uint64_t> used_bytes, uint64_t now, uint64_t cost) {
  constexpr uint64_t kLeastPause = 50'000'000;
  constexpr uint64_t kLongestPause = 5'000'000'000;
  constexpr uint64_t kPausePerCost = 1000;
  if (ledger::Device* device = stored(ordinal); device != nullptr && used_bytes) {
    devices_[static_cast<size_t>(ordinal)].sampler.catch_up(ledger_, device->driver_used, now);
    device->driver_used.now.count = 1;
    ledger::publish(device->driver_used.now.bytes, *used_bytes);
  }
  sample_due_ = now + std::clamp(cost * kPausePerCost, kLeastPause, kLongestPause);
}

}  // namespace gpuleak::recorder
