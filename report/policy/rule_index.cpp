#include "report/policy/rule_index.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "report/merge/finding_ids.h"

namespace gpuleak::report {
namespace {

size_t edge_key(size_t node, char character) { return node << 8 | static_cast<unsigned char>(character); }

void add_numbers(RuleIndex::Numbers& total, const RuleIndex::Numbers& more) {
  total.insert(total.end(), more.begin(), more.end());
}

std::string_view longest_literal(std::string_view pattern) {
  std::string_view longest;
  for (size_t start = 0; start < pattern.size();) {
    const size_t end = std::min(pattern.find_first_of("^*$", start), pattern.size());
    if (end - start > longest.size()) longest = pattern.substr(start, end - start);
    start = end + 1;
  }
  return longest;
}

}  // namespace

RuleIndex::RuleIndex(const std::vector<Suppression>& rules) {
  // A repeated rule is never the first to match.
  std::set<std::tuple<std::optional<Kind>, std::optional<Resource>, std::string_view>> patterns;
  for (size_t i = 0; i < rules.size(); ++i) {
    if (const std::string_view id = rules[i].id(); !id.empty()) {
      by_id_and_callers_[std::string(id.substr(0, kShortId))][rules[i].callers].push_back(i);
    } else if (patterns.emplace(rules[i].kind, rules[i].resource, rules[i].pattern).second) {
      add_pattern(rules[i].pattern, i);
    }
  }
}

void RuleIndex::add_pattern(std::string_view pattern, size_t rule) {
  has_patterns_ = true;
  size_t node = 0;
  for (const char character : longest_literal(pattern)) {
    const auto [edge, added] = edges_.try_emplace(edge_key(node, character), ending_at_.size());
    if (added) ending_at_.emplace_back();
    node = edge->second;
  }
  ending_at_[node].push_back(rule);
}

void RuleIndex::add_by_text(std::string_view text, Numbers& found) {
  const auto [known, added] = by_text_.try_emplace(text, ending_at_.front());
  for (size_t start = 0; added && start < text.size(); ++start) {
    size_t node = 0;
    for (const char character : text.substr(start)) {
      const auto edge = edges_.find(edge_key(node, character));
      if (edge == edges_.end()) break;
      node = edge->second;
      add_numbers(known->second, ending_at_[node]);
    }
  }
  add_numbers(found, known->second);
}

bool RuleIndex::knows_id(std::string_view id) const { return by_id_and_callers_.contains(id.substr(0, kShortId)); }

void RuleIndex::add_by_id(std::string_view id, const std::vector<std::string>& callers, Numbers& found) const {
  const auto with_id = by_id_and_callers_.find(id.substr(0, kShortId));
  if (with_id == by_id_and_callers_.end()) return;
  const auto& by_callers = with_id->second;
  for (auto end = callers.begin(); end != callers.end(); ++end) {
    const auto fewer = by_callers.find({callers.begin(), end});
    if (fewer != by_callers.end()) add_numbers(found, fewer->second);
  }
  for (auto more = by_callers.lower_bound(callers); more != by_callers.end(); ++more) {
    if (std::ranges::mismatch(callers, more->first).in1 != callers.end()) break;
    add_numbers(found, more->second);
  }
}

}  // namespace gpuleak::report
