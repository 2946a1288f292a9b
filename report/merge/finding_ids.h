// A finding's id: a hash of its fault and its place. docs/baselines.md says what it promises.
#pragma once
#include <span>

#include "report/attribute/place.h"

namespace gpuleak::report {

constexpr size_t kShortId = 8;  // digits

// An id is twice as long in a report where two would otherwise be equal, so either may be the start of the other.
inline bool is_same_id(std::string_view a, std::string_view b) {
  return !a.empty() && !b.empty() && (a.starts_with(b) || b.starts_with(a));
}

// The long id that this fault has at the place with that hash.
std::string id_at(std::string_view place, const Finding& finding);

// Whether they are one line's fault, told apart only by its reach or its excuse. Their ids then start alike.
bool are_twins(const Finding& a, const Finding& b);

// `places` has one for each finding; null where the owner has a single finding wherever it is.
void give_ids(std::span<Finding> findings, std::span<const Place* const> places);

}  // namespace gpuleak::report
