// What the looks into Python have found, and how much time they may take.
#pragma once
#include <array>
#include <map>
#include <set>

#include "interpose/ledger/ledger.h"

namespace gpuleak::recorder {

class Chains {
 public:
  explicit Chains(ledger::Ledger& ledger) : ledger_(ledger) {}

  // A stack's pieces by their chains, 0 being none. The largest replace those of the look before, unless that
  // could explain more.
  void set(ledger::Id stack, Resource resource, const std::map<ledger::Id, ledger::Usage>& by_chain);
  void add_cell(ledger::Id file, std::string_view text);

  // Long looks are counted apart, so that a search of the whole heap does not keep out the brief ones after it.
  enum class Look : uint8_t { brief, long_one };
  // Each kind gets half a second, and a hundredth of the run.
  bool has_time(Look kind, uint64_t now) const {
    return spent_[static_cast<size_t>(kind)] < 500'000'000 + (now - ledger_.header().start_time) / 100;
  }
  void spend(Look kind, uint64_t time) { spent_[static_cast<size_t>(kind)] += time; }

  std::atomic<bool> is_asked{false};  // Python has yet to make the call
  std::atomic<bool> wants_cells{false};

 private:
  uint64_t explained_bytes(const ledger::SiteChains& site) const;

  ledger::Ledger& ledger_;
  std::array<std::atomic<uint64_t>, 2> spent_{};
  std::mutex mutex_;
  ledger::Id no_chain_ = 0;
  std::map<std::pair<ledger::Id, Resource>, ledger::SiteChains*> sites_;
  std::set<ledger::Id> cells_;
};

}  // namespace gpuleak::recorder
