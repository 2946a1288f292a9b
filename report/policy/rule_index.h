// Finds the few suppressions that may match a path, so that each of thousands need not be tried on it.
#pragma once
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "report/policy/suppressions.h"

namespace gpuleak::report {

// The rules, and the texts that it is asked about, must outlive this.
class RuleIndex {
 public:
  using Numbers = std::vector<size_t>;  // of rules

  explicit RuleIndex(const std::vector<Suppression>& rules);

  [[nodiscard]] bool has_patterns() const { return has_patterns_; }
  // Adds those whose pattern's longest literal part is in the text.
  void add_by_text(std::string_view text, Numbers& found);

  [[nodiscard]] bool knows_id(std::string_view id) const;
  // Adds those whose id starts like this one, and whose callers are these as far as both go, since a worker
  // thread's stack ends sooner.
  void add_by_id(std::string_view id, const std::vector<std::string>& callers, Numbers& found) const;

 private:
  void add_pattern(std::string_view pattern, size_t rule);

  std::map<std::string, std::map<std::vector<std::string>, Numbers>, std::less<>> by_id_and_callers_;

  // The literal parts as a tree of characters, whose root is node 0.
  bool has_patterns_ = false;
  std::unordered_map<size_t, size_t> edges_;
  std::vector<Numbers> ending_at_{1};
  std::unordered_map<std::string_view, Numbers> by_text_;
};

}  // namespace gpuleak::report
