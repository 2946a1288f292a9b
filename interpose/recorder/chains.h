// What the looks into Python have found, and how much time they may take.
#pragma once
#include <map>
#include <set>

#include "interpose/ledger/ledger.h"

namespace gpuleak::recorder {

class Chains {
 public:
  explicit Chains(ledger::Ledger& ledger) : ledger_(ledger) {}

  // A stack's pieces by their chains, 0 being none. The largest replace those of the look before.
  void set(ledger::Id stack, Resource resource, const std::map<ledger::Id, ledger::Usage>& by_chain);
  void add_cell(ledger::Id file, std::string_view text);

  // Half a second, and a hundredth of the run.
  bool has_time(uint64_t now) const { return spent_ < 500'000'000 + (now - ledger_.header().start_time) / 100; }
  void spend(uint64_t time) { spent_ += time; }

  std::atomic<bool> is_asked{false};  // Python has yet to make the call
  std::atomic<bool> wants_cells{false};

 private:
  ledger::Ledger& ledger_;
  std::atomic<uint64_t> spent_{0};
  std::mutex mutex_;
  ledger::Id no_chain_ = 0;
  std::map<std::pair<ledger::Id, Resource>, ledger::SiteChains*> sites_;
  std::set<ledger::Id> cells_;
};

}  // namespace gpuleak::recorder
