// How much each site holds, now and over time, and the peak of each resource.
#pragma once
#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <map>
#include <unordered_map>

#include "interpose/model/rise.h"
#include "interpose/model/timeline.h"
#include "interpose/model/trend.h"
#include "interpose/system/spin_lock.h"

namespace gpuleak::model {

struct SiteKey {
  Id stack;
  int16_t device;
  Resource resource;
  bool kept;

  uint64_t packed() const {
    return uint64_t{stack} << 32 | uint64_t{static_cast<uint16_t>(device)} << 16 |
           uint64_t{static_cast<uint8_t>(resource)} << 8 | static_cast<uint64_t>(kept);
  }
};

struct alignas(64) Site {
  SiteKey key{};
  ledger::Ref<ledger::Site> stored;
  Sampler sampler;
  Resource counted_as = Resource::unknown;
  system::SpinLock lock;
  // The site that its thread needed next, last time. Only that thread touches these.
  Site* successor = nullptr;
  const ledger::Site* stored_successor = nullptr;
  TrendKeeper trend;
  RiseWatch rise;
};

struct Delta {
  int64_t count = 0;
  int64_t bytes = 0;
};

// One thread's side of the accounts. Threads that run the same code get sites of their own, so they share no lock.
struct Account {
  std::unordered_map<uint64_t, Site*> sites;
  std::array<Site*, 256> recent{};
  std::array<Delta, kResourceKinds> unposted{};
  Site* latest = nullptr;
  uint64_t changes = 0;
  Tally progress;
  bool has_risen = false;  // one of its sites is due for a look
};

class UsageBook {
 public:
  explicit UsageBook(ledger::Ledger& ledger) : ledger_(ledger), header_(ledger.header()), progress_(ledger) {}

  Site& site(Account& account, SiteKey key) {
    Site* site = account.latest != nullptr ? account.latest->successor : nullptr;
    if (site == nullptr || site->key.packed() != key.packed()) site = &look_up(account, key);
    account.latest = site;
    // A framework goes round hundreds of sites, and each has left the caches by its next turn.
    prefetch(site->successor);
    prefetch(site->stored_successor);
    return *site;
  }

  void change(Account& account, Site& site, Delta delta, uint64_t time);
  // Posts what a thread has left, when it ends.
  void close(Account& account);

  ProgressMeter& progress() { return progress_; }
  // Of all resources, as far as the threads have posted them.
  uint64_t live_count() const;
  uint64_t bytes_on(Resource resource, int16_t device);
  // The largest holders, and the total of each resource.
  void describe_holders(ledger::OutOfMemory& into);
  // The packed keys of the sites that keep rising, each with whether it was due for the look that now follows.
  std::map<uint64_t, bool> take_rising();

 private:
  struct alignas(64) Total {
    std::atomic<int64_t> count{0};
    std::atomic<int64_t> bytes{0};
    system::SpinLock peak_lock;
  };

  // A busy thread posts to the shared totals only past the slack, so a peak can be off by that much for each such
  // thread.
  static constexpr uint64_t kBusyAfterChanges = 4096;
  static constexpr Delta kSlack{16, 64 << 10};

  static bool exceeds(Usage usage, const Usage& peak) {
    const uint64_t bytes = ledger::observe(peak.bytes);
    return usage.bytes > bytes || (usage.bytes == bytes && usage.count > ledger::observe(peak.count));
  }

  template <class Object>
  static void prefetch(const Object* object) {
    for (size_t offset = 0; object != nullptr && offset < sizeof(Object); offset += ledger::kGranule)
      __builtin_prefetch(reinterpret_cast<const char*>(object) + offset, 1);
  }

  Site& look_up(Account& account, SiteKey key);
  void raise_peak(size_t kind, Usage now, uint64_t time);
  static void note_high(Account& account, Site& site, const record::Progress& progress);
  Site& find_site(Account& account, SiteKey key);
  void post(Delta& unposted, Total& total);

  ledger::Ledger& ledger_;
  ledger::Header& header_;
  ProgressMeter progress_;
  std::array<Total, kResourceKinds> totals_;
  std::mutex mutex_;
  std::deque<Site> sites_;
};

inline void UsageBook::change(Account& account, Site& site, Delta delta, uint64_t time) {
  const auto kind = static_cast<size_t>(site.counted_as);
  const ledger::Peak& peak = header_.peaks[kind];
  const record::Progress progress = progress_.total(account.progress);
  {
    const std::lock_guard lock(site.lock);
    ledger::Site& stored = *site.stored;
    site.sampler.catch_up(ledger_, stored.live, time);
    if (const uint64_t epoch = ledger::observe(peak.epoch); stored.peak_epoch != epoch) {
      stored.at_peak = stored.live.now;
      stored.peak_epoch = epoch;
    }
    site.trend.catch_up(stored.trend, progress, stored.live.now);
    stored.live.now.count += static_cast<uint64_t>(delta.count);
    stored.live.now.bytes += static_cast<uint64_t>(delta.bytes);
    if (delta.count > 0) {
      site.trend.acquired(ledger_, stored.trend, time, stored.live.now);
      if (site.rise.is_new_high(stored.live.now.bytes)) note_high(account, site, progress);
    } else if (!release_waits(site.key.resource)) {
      // What costs nothing to release is each step's scratch. The rest counts as kept until some work goes without it.
      site.trend.lower_floor(stored.live.now);
    }
  }

  Delta& unposted = account.unposted[kind];
  Total& total = totals_[kind];
  unposted.count += delta.count;
  unposted.bytes += delta.bytes;
  const bool within_slack = std::abs(unposted.count) < kSlack.count && std::abs(unposted.bytes) < kSlack.bytes;
  if (++account.changes < kBusyAfterChanges || !within_slack) post(unposted, total);
  if (delta.count <= 0) return;
  const int64_t count = total.count.load(std::memory_order_relaxed) + unposted.count;
  const int64_t bytes = total.bytes.load(std::memory_order_relaxed) + unposted.bytes;
  const Usage now{static_cast<uint64_t>(std::max<int64_t>(count, 1)),
                  static_cast<uint64_t>(std::max<int64_t>(bytes, 0))};
  if (exceeds(now, peak.usage)) raise_peak(kind, now, time);
}

}  // namespace gpuleak::model
