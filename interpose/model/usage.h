// How much each site holds, now and over time, and the peak of each resource.
#pragma once
#include <array>
#include <deque>
#include <unordered_map>

#include "interpose/model/spin_lock.h"
#include "interpose/model/timeline.h"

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
  SpinLock lock;
};

struct Delta {
  int64_t count = 0;
  int64_t bytes = 0;
};

// One thread's side of the accounts. Threads that run the same code get sites of their own, so they share no lock.
struct Account {
  std::unordered_map<uint64_t, Site*> sites;
  std::array<Site*, 32> recent{};
  std::array<Delta, kResourceKinds> unposted{};
};

class UsageBook {
 public:
  explicit UsageBook(ledger::Ledger& ledger) : ledger_(ledger) {}

  Site& site(Account& account, SiteKey key) {
    Site*& recent = account.recent[mix(key.packed()) % account.recent.size()];
    if (recent == nullptr || recent->key.packed() != key.packed()) recent = &find_site(account, key);
    return *recent;
  }

  void change(Account& account, Site& site, Delta delta, uint64_t time);
  // Posts what a thread has left, when it ends.
  void close(Account& account);

  // The largest holders, and the total of each resource.
  void describe_holders(ledger::OutOfMemory& into);

 private:
  struct alignas(64) Total {
    std::atomic<int64_t> count{0};
    std::atomic<int64_t> bytes{0};
    SpinLock peak_lock;
  };

  Site& find_site(Account& account, SiteKey key);
  void post(Delta& unposted, Total& total);

  ledger::Ledger& ledger_;
  std::array<Total, kResourceKinds> totals_;
  std::mutex mutex_;
  std::deque<Site> sites_;
};

}  // namespace gpuleak::model
