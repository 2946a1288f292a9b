// Merges equal observations into findings, and gives each its id.
#pragma once
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "report/rules/observation.h"

namespace gpuleak::report {

class FindingSet {
 public:
  void add(Observation observation);
  // Fills the report's `findings` and `kept`. Its processes are there already.
  void finish(Report& report);

 private:
  struct Key {
    const Place* place;  // null for one finding per owner
    Kind kind;
    Resource resource;
    bool kept;
    std::string_view owner;
    Reach reach;
    Excuse excuse;
    std::string holder;
    auto operator<=>(const Key&) const = default;
  };
  struct Entry {
    Finding finding;
    std::vector<Path> paths;
    std::map<std::pair<std::array<const Origin*, 4>, Severity>, size_t> path_positions;
    const Origin* at = nullptr;
    std::vector<std::string> held_by;
    std::set<std::string> gpus;
    std::set<ProcessIndex> importers;
  };

  std::map<Key, Entry> entries_;
};

}  // namespace gpuleak::report
