// The process's resident memory on the host, over time.
#pragma once
#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "interpose/model/timeline.h"
#include "interpose/system/clock.h"
#include "interpose/system/files.h"

namespace gpuleak::recorder {

class ResidentMemory {
 public:
  explicit ResidentMemory(ledger::Ledger& ledger) : ledger_(ledger) {}

  // Only for the thread that has claimed the devices' sample.
  void sample(uint64_t now) {
    constexpr uint64_t kPausePerCost = 1000;
    if (now < due_) return;
    const uint64_t start = system::precise_now();
    uint64_t pages = 0;
    if (std::sscanf(system::read_file("/proc/self/statm").c_str(), "%*u %" SCNu64, &pages) == 1) {
      if (stored_ == nullptr) stored_ = ledger_.append(ledger::Host{}).record;
      sampler_.catch_up(ledger_, stored_->resident, now);
      ledger::publish(stored_->resident.now.bytes, pages * static_cast<uint64_t>(getpagesize()));
    }
    due_ = now + (system::precise_now() - start) * kPausePerCost;
  }

 private:
  ledger::Ledger& ledger_;
  ledger::Host* stored_ = nullptr;
  model::Sampler sampler_;
  uint64_t due_ = 0;
};

}  // namespace gpuleak::recorder
