#include "interpose/model/usage.h"

#include <algorithm>
#include <map>

namespace gpuleak::model {

[[gnu::noinline]] Site& UsageBook::look_up(Account& account, SiteKey key) {
  Site*& recent = account.recent[mix(key.packed()) % account.recent.size()];
  if (recent == nullptr || recent->key.packed() != key.packed()) recent = &find_site(account, key);
  if (account.latest != nullptr) {
    account.latest->successor = recent;
    account.latest->stored_successor = recent->stored.record;
  }
  return *recent;
}

[[gnu::noinline]] Site& UsageBook::find_site(Account& account, SiteKey key) {
  Site*& known = account.sites[key.packed()];
  if (known != nullptr) return *known;
  const auto stored = ledger_.append(ledger::Site{{}, key.stack, key.device, key.resource, key.kept, {}, {}, 0, 0, {}});
  const std::lock_guard lock(mutex_);
  known = &sites_.emplace_back();
  known->key = key;
  known->stored = stored;
  known->counted_as = counted_as(key.resource, key.device);
  return *known;
}

[[gnu::noinline]] void UsageBook::raise_peak(size_t kind, Usage now, uint64_t time) {
  ledger::Peak& peak = header_.peaks[kind];
  const std::lock_guard lock(totals_[kind].peak_lock);
  if (!exceeds(now, peak.usage)) return;
  ledger::publish(peak.usage.count, now.count);
  ledger::publish(peak.usage.bytes, now.bytes);
  ledger::publish(peak.time, time);
  ledger::publish(peak.epoch, peak.epoch + 1);
}

[[gnu::noinline]] void UsageBook::note_high(Account& account, Site& site, const record::Progress& progress) {
  const bool is_due = site.rise.note_high(site.stored->live.now.bytes, progress);
  account.has_risen |= is_due && may_back_array(site.key.resource) && !site.key.kept;
}

std::map<uint64_t, bool> UsageBook::take_rising() {
  std::map<uint64_t, bool> rising;
  const std::lock_guard lock(mutex_);
  for (Site& site : sites_) {
    if (!may_back_array(site.key.resource)) continue;
    const std::lock_guard site_lock(site.lock);
    const uint64_t bytes = site.stored->live.now.bytes;
    if (!site.rise.is_rising(bytes)) continue;
    rising[site.key.packed()] |= site.rise.is_due(bytes);
    site.rise.note_look(bytes);
  }
  return rising;
}

[[gnu::noinline]] void UsageBook::post(Delta& unposted, Total& total) {
  total.count.fetch_add(unposted.count, std::memory_order_relaxed);
  total.bytes.fetch_add(unposted.bytes, std::memory_order_relaxed);
  unposted = {};
}

void UsageBook::close(Account& account) {
  // Its progress stays for the next thread: posted now, it would seem to follow what others have released since.
  for (size_t kind = 0; kind < kResourceKinds; ++kind) post(account.unposted[kind], totals_[kind]);
}

uint64_t UsageBook::live_count() const {
  int64_t count = 0;
  for (const Total& total : totals_) count += total.count.load(std::memory_order_relaxed);
  return static_cast<uint64_t>(std::max<int64_t>(count, 0));
}

uint64_t UsageBook::bytes_on(Resource resource, int16_t device) {
  uint64_t bytes = 0;
  const std::lock_guard lock(mutex_);
  for (Site& site : sites_) {
    if (site.key.resource != resource || site.key.device != device) continue;
    const std::lock_guard site_lock(site.lock);
    bytes += site.stored->live.now.bytes;
  }
  return bytes;
}

void UsageBook::describe_holders(ledger::OutOfMemory& into) {
  std::map<std::pair<Id, Resource>, Usage> by_stack;
  into.totals = {};
  bool pool_is_mapped = false;
  {
    const std::lock_guard lock(mutex_);
    for (Site& site : sites_) {
      const std::lock_guard site_lock(site.lock);
      const Usage now = site.stored->live.now;
      const bool other_gpu = site.key.device >= 0 && into.device >= 0 && site.key.device != into.device;
      if (now.count == 0 || other_gpu) continue;
      const auto add_to = [&](Usage& sum) { sum = {sum.count + now.count, sum.bytes + now.bytes}; };
      add_to(into.totals[static_cast<size_t>(site.counted_as)]);
      const bool has_pieces = ledger::observe(site.stored->has_pieces) != 0;  // those are listed
      pool_is_mapped |= has_pieces && site.key.resource == Resource::vmm_mapping;
      if (!has_pieces) add_to(by_stack[{site.key.stack, site.counted_as}]);
    }
  }
  std::vector<ledger::Holder> holders;
  for (const auto& [key, usage] : by_stack) {
    if (row_of(key.second).only_address_space || row_of(key.second).maps_other_memory) continue;
    if (row_of(key.second).has_contents) continue;  // those are listed
    // The pieces of expandable segments are cut from their mappings.
    if (key.second == Resource::vmm_allocation && pool_is_mapped) continue;
    holders.push_back({usage, key.first, key.second});
  }
  into.holders = {};
  std::partial_sort_copy(holders.begin(), holders.end(), into.holders.begin(), into.holders.end(),
                         [](const ledger::Holder& a, const ledger::Holder& b) {
                           return std::pair(a.usage.bytes, a.usage.count) > std::pair(b.usage.bytes, b.usage.count);
                         });
}

}  // namespace gpuleak::model
