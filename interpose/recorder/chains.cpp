#include "interpose/recorder/chains.h"

#include <algorithm>

namespace gpuleak::recorder {

void Chains::set(ledger::Id stack, Resource resource, const std::map<ledger::Id, ledger::Usage>& by_chain) {
  std::vector<ledger::ChainShare> shares;
  uint64_t explained = 0;
  ledger::Usage unexplained;
  for (const auto& [chain, usage] : by_chain) {
    if (chain != 0 && ledger_.at<ledger::Chain>(chain).key != 0) {
      shares.push_back({usage, chain, 1});
      explained += usage.bytes;
    } else {
      unexplained = {unexplained.count + usage.count, unexplained.bytes + usage.bytes};
    }
  }
  if (unexplained.count == 1 && explained != 0) unexplained = {};  // the newest has no name yet
  const std::lock_guard lock(mutex_);
  const auto known = sites_.find({stack, resource});
  if (known != sites_.end() && explained < unexplained.bytes && explained <= explained_bytes(*known->second)) return;
  if (unexplained.count != 0) {
    if (no_chain_ == 0) no_chain_ = ledger_.append(ledger::Chain{}).id;
    shares.push_back({unexplained, no_chain_, 0});  // at first it is taken for the step's own
  }
  std::ranges::sort(shares, std::greater(), [](const ledger::ChainShare& share) { return share.usage.bytes; });

  ledger::SiteChains*& stored = sites_[{stack, resource}];
  if (stored == nullptr) stored = ledger_.append(ledger::SiteChains{.stack = stack, .resource = resource}).record;
  shares.resize(stored->shares.size());
  const auto key_of = [&](const ledger::ChainShare& share) { return ledger_.at<ledger::Chain>(share.chain).key; };
  for (ledger::ChainShare& share : shares) {
    for (const ledger::ChainShare& before : stored->shares) {
      if (share.chain != 0 && before.chain != 0 && key_of(share) == key_of(before))
        share.has_grown = static_cast<uint32_t>(share.usage.bytes > before.usage.bytes);
    }
  }
  std::ranges::copy(shares, stored->shares.begin());
}

uint64_t Chains::explained_bytes(const ledger::SiteChains& site) const {
  uint64_t bytes = 0;
  for (const ledger::ChainShare& share : site.shares) bytes += share.chain != no_chain_ ? share.usage.bytes : 0;
  return bytes;
}

void Chains::add_cell(ledger::Id file, std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (cells_.insert(file).second) ledger_.append(ledger::Cell{{}, file, ledger_.text(text)});
}

}  // namespace gpuleak::recorder
