#include "report/merge/finding_ids.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace gpuleak::report {
namespace {

void give_long_id(Finding& finding, const Place& place) {
  finding.id = id_at(hash_of(place), finding);
  finding.id_basis = {digest(place.name), place.folder, place.build, place.heading.empty() ? "" : digest(place.heading),
                      place.overloaded};
}

// Where no project's top is known, two files of one name can give the same id. Their paths then end it.
void tell_apart(std::span<const size_t> equal, std::span<Finding> findings, std::span<const Place* const> places) {
  std::string_view shared = places[equal.front()]->file;
  std::map<std::string_view, size_t> in_file;
  for (const size_t i : equal) {
    shared = shared.substr(0, std::ranges::mismatch(shared, places[i]->file).in1 - shared.begin());
    ++in_file[places[i]->file];
  }
  for (const size_t i : equal) {
    const Place& place = *places[i];
    std::string own = place.file.substr(shared.rfind('/') + 1);
    if (in_file[place.file] > 1) own += fmt::format("|{}|{}", place.name, fmt::join(place.position, ","));
    findings[i].id.replace(kShortId, kShortId, digest(own), 0, kShortId);
  }
}

void tell_from_twins(Finding& finding) {
  const std::string own = fmt::format("{}|{}|{}{}", finding.id, name_of(finding.reach.value_or(Reach::unknown)),
                                      name_of(finding.excuse), finding.grows_with);
  finding.id.replace(kShortId, kShortId, digest(own), 0, kShortId);
}

}  // namespace

std::string id_at(std::string_view place, const Finding& finding) {
  return digest(fmt::format("|{}|{}|{}", finding.owner, name_of(finding.kind), name_of(finding.resource)), place);
}

bool are_twins(const Finding& a, const Finding& b) {
  const auto line_of = [](const Finding& finding) {
    return finding.site ? std::pair<std::string_view, uint32_t>(finding.site->file, finding.site->line)
                        : std::pair<std::string_view, uint32_t>();
  };
  return (a.reach != b.reach || a.excuse != b.excuse || a.grows_with != b.grows_with) && a.id_basis && b.id_basis &&
         a.id_basis->place == b.id_basis->place && a.id.compare(0, kShortId, b.id, 0, kShortId) == 0 &&
         line_of(a) == line_of(b);
}

void give_ids(std::span<Finding> findings, std::span<const Place* const> places) {
  const Place anywhere;
  std::map<std::string, std::vector<size_t>> by_id;
  std::map<std::string, size_t> short_uses;
  for (size_t i = 0; i < findings.size(); ++i) {
    give_long_id(findings[i], places[i] != nullptr ? *places[i] : anywhere);
    if (places[i] != nullptr) by_id[findings[i].id].push_back(i);
    ++short_uses[findings[i].id.substr(0, kShortId)];
  }
  for (const auto& [id, equal] : by_id) {
    if (equal.size() == 1) continue;
    std::map<const Place*, size_t> uses;
    for (const size_t i : equal) ++uses[places[i]];
    if (uses.size() > 1) tell_apart(equal, findings, places);
    for (const size_t i : equal) {
      if (uses[places[i]] > 1) tell_from_twins(findings[i]);
    }
  }
  // Among ten thousand findings, two share a short id in one report of a hundred. Those two keep long ones.
  for (Finding& finding : findings) {
    if (short_uses[finding.id.substr(0, kShortId)] == 1) finding.id.resize(kShortId);
  }
}

}  // namespace gpuleak::report
