// The GPUs that this process has opened, and the driver's own figure for each over time.
#pragma once
#include <array>
#include <optional>

#include "interpose/model/timeline.h"

namespace gpuleak::recorder {

struct DeviceFacts {
  std::string uuid;
  std::string name;
  uint64_t total_bytes = 0;
};

class Devices {
 public:
  explicit Devices(ledger::Ledger& ledger) : ledger_(ledger) {}

  bool known(int16_t ordinal) const { return stored(ordinal) != nullptr; }
  // `opened` is the stack that made its first context, if that was seen.
  void add(int16_t ordinal, const DeviceFacts& facts, ledger::Id opened);

  void mark_used(int16_t ordinal) {
    if (any_unused()) mark_first_use(ordinal);
  }
  // While this is false, a launch need not ask which GPU it is for.
  bool any_unused() const { return unused_.load(std::memory_order_relaxed) != 0; }

  // True for one caller, who must then call `sampled`.
  bool claim_sample(uint64_t now) {
    uint64_t due = sample_due_.load(std::memory_order_relaxed);
    return now >= due && sample_due_.compare_exchange_strong(due, UINT64_MAX);
  }
  // After a change that should not go unseen in a short run.
  void sample_soon() {
    uint64_t due = sample_due_.load(std::memory_order_relaxed);
    if (due != UINT64_MAX) sample_due_.compare_exchange_strong(due, 0);
  }
  // The GPU's size as `reserved`, and the latest sample as `used`.
  record::PoolUsage latest(int16_t ordinal) const;
  // `cost` is how long the driver took to answer: a slow one is asked less often.
  void sampled(int16_t ordinal, std::optional<uint64_t> used_bytes, uint64_t now, uint64_t cost);

 private:
  struct Device {
    std::atomic<ledger::Device*> stored{nullptr};
    model::Sampler sampler;
  };
  static constexpr int16_t kMostDevices = 256;

  ledger::Device* stored(int16_t ordinal) const {
    return ordinal >= 0 && ordinal < kMostDevices ? devices_[static_cast<size_t>(ordinal)].stored.load() : nullptr;
  }
  void mark_first_use(int16_t ordinal);

  ledger::Ledger& ledger_;
  std::atomic<int> unused_{0};
  std::atomic<uint64_t> sample_due_{0};
  std::mutex mutex_;
  std::array<Device, kMostDevices> devices_;
};

}  // namespace gpuleak::recorder
