// How far the program has got, in a measure that neither idle time nor a slow machine changes.
#pragma once
#include <algorithm>
#include <utility>

#include "interpose/model/types.h"

namespace gpuleak::model {

// What one thread has counted and not yet told the others.
struct Tally {
  uint32_t calls = 0;
  uint32_t work = 0;
  uint32_t turns = 0;
  uint32_t batch = 1;
};

class ProgressMeter {
 public:
  explicit ProgressMeter(ledger::Ledger& ledger) : stored_(*ledger.append(ledger::Progress{})) {}

  // A launch, copy or memset, or a pause. Without `is_work` it may be no more than setting up.
  void count(Tally& tally, bool is_work) {
    tally.work += is_work ? 1 : 0;
    if (++tally.calls >= tally.batch) post(tally, is_work);
  }
  void mark_step() {
    __atomic_fetch_add(&stored_.total.marks, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&stored_.total.turns, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&stored_.total.calls, 1, __ATOMIC_RELEASE);
  }

  // As this thread knows it, which may be a little less than another does.
  record::Progress total(const Tally& tally) const {
    const record::Progress& total = stored_.total;
    return {ledger::observe(total.calls) + tally.calls, ledger::observe(total.work) + tally.work,
            ledger::observe(total.turns) + tally.turns, ledger::observe(total.marks)};
  }

  // A long run posts in batches, so that its threads seldom share a cache line. Work is posted only with more work, so
  // that none seems to be later than it was.
  [[gnu::noinline]] void post(Tally& tally, bool with_work) {
    constexpr uint64_t kPrecision = 1024;
    constexpr uint64_t kLargestBatch = 256;
    const uint64_t calls = __atomic_add_fetch(&stored_.total.calls, tally.calls, __ATOMIC_RELAXED);
    if (with_work) __atomic_fetch_add(&stored_.total.work, std::exchange(tally.work, 0), __ATOMIC_RELAXED);
    if (tally.turns != 0) __atomic_fetch_add(&stored_.total.turns, tally.turns, __ATOMIC_RELAXED);
    tally = {0, tally.work, 0, static_cast<uint32_t>(std::min(calls / kPrecision + 1, kLargestBatch))};
  }

 private:
  ledger::Progress& stored_;
};

}  // namespace gpuleak::model
