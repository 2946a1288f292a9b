#include "report/policy/pairing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "report/merge/finding_ids.h"
#include "report/policy/landmarks.h"
#include "report/symbolise/project_folder.h"

namespace gpuleak::report {
namespace {

struct Candidate {
  const Finding* finding;
  const Landmarks* landmarks;
  Mark mark;
  bool paired = false;

  // The ids of 0.1.0 depended on what else ran, so its findings are known by what it stored of their sites.
  [[nodiscard]] bool is_old() const { return !finding->id_basis; }
  [[nodiscard]] bool has_text() const { return mark.precision == Precision::text; }
  [[nodiscard]] std::string fault() const {
    return fmt::format("{}|{}|{}|", name_of(finding->kind), name_of(finding->resource), finding->owner);
  }
  [[nodiscard]] std::string position() const { return fmt::format("|{}", fmt::join(mark.position, ",")); }
};
using Candidates = std::vector<Candidate>;

Candidates candidates_of(const std::vector<const Finding*>& findings, const Landmarks& landmarks) {
  Candidates candidates;
  candidates.reserve(findings.size());
  for (const Finding* finding : findings) candidates.push_back({finding, &landmarks, mark_of(*finding)});
  return candidates;
}

// As far as both go, and for no more than `parts`.
bool end_alike(const std::filesystem::path& a, const std::filesystem::path& b, size_t parts) {
  const std::filesystem::path left = a.relative_path();
  const std::filesystem::path right = b.relative_path();
  auto one = left.end();
  auto other = right.end();
  for (; parts > 0 && one != left.begin() && other != right.begin(); --parts) {
    if (*--one != *--other) return false;
  }
  return true;
}

// Their files have the same name. Is one a copy of the other in another folder of the project?
bool may_share_file(const Candidate& was, const Candidate& is) {
  if (!was.is_old() && !is.is_old()) {
    const std::string& before = was.finding->id_basis->folder;
    const std::string& after = is.finding->id_basis->folder;
    if (have_like_tops(before, after)) return before == after;
    if (!end_alike(below_top(before), below_top(after), SIZE_MAX)) return false;
  }
  if (was.mark.unit != is.mark.unit) return true;
  return end_alike(was.mark.file, is.mark.file,
                   std::max(was.landmarks->telling_parts(was.mark), is.landmarks->telling_parts(is.mark)));
}

// Another heading is an edit of the parameters, unless there are overloads to choose from.
bool may_share_function(const Candidate& was, const Candidate& is) {
  const std::optional<IdBasis>& before = was.finding->id_basis;
  const std::optional<IdBasis>& after = is.finding->id_basis;
  return before && after && (before->heading == after->heading || (!before->overloaded && !after->overloaded));
}

class Matcher {
 public:
  Matcher(Candidates& earlier, Candidates& later, Pairing& pairing)
      : earlier_(earlier), later_(later), pairing_(pairing) {}

  // The surest ways come first.
  void run() {
    const auto place = [](const Candidate& c) { return c.is_old() ? "" : c.fault() + c.finding->id_basis->place; };
    match([&](const Candidate& c) { return c.is_old() ? "" : place(c) + c.position(); }, may_share_function);
    match(place, may_share_function);
    // Two reports of 0.1.0 go by their ids, which its own numbering serves better than any guess at it.
    match_by_site(true, [](const Candidate& was, const Candidate& is) { return was.is_old() != is.is_old(); });
    match_by_site(false, [](const Candidate& was, const Candidate& is) {
      return was.is_old() != is.is_old() && !(was.is_old() ? was : is).has_text();
    });
    // Where only one run had the sources at hand, a line that has not moved is still known.
    match([](const Candidate& c) { return c.mark.has_line() ? c.fault() + c.mark.by_call + c.position() : ""; },
          [](const Candidate& was, const Candidate& is) { return was.has_text() != is.has_text(); });
    match([](const Candidate& c) { return std::string(name_of(c.finding->kind)) + c.finding->id.substr(0, kShortId); },
          [](const Candidate& was, const Candidate& is) {
            return (was.is_old() || is.is_old()) && is_same_id(was.finding->id, is.finding->id);
          });
  }

 private:
  using Key = std::function<std::string(const Candidate&)>;  // empty if it takes no part
  using Condition = std::function<bool(const Candidate&, const Candidate&)>;

  // Like places go by their order if both runs showed as many, or else by their line if it has not moved.
  void match_by_site(bool by_text, const Condition& applies) {
    enum class By : uint8_t { rank_and_number, position, rank };
    for (const By by : {By::rank_and_number, By::position, By::rank}) {
      const auto key = [&](const Candidate& c) -> std::string {
        if (c.mark.precision == Precision::none) return {};
        const std::string site = c.fault() + (by_text ? c.mark.by_text : c.mark.by_call);
        if (by == By::position) return site + c.position();
        const auto [index, of] = c.landmarks->rank(c.mark, by_text);
        return fmt::format("{}|{}|{}", site, index, by == By::rank ? 0 : of);
      };
      match(key, applies);
    }
  }

  void match(const Key& key_of, const Condition& applies = nullptr) {
    std::multimap<std::string, Candidate*> waiting;
    for (Candidate& was : earlier_) {
      if (!was.paired) waiting.emplace(key_of(was), &was);
    }
    waiting.erase("");
    for (Candidate& is : later_) {
      if (is.paired) continue;
      const auto [first, last] = waiting.equal_range(key_of(is));
      const auto found = std::find_if(first, last, [&](const auto& entry) {
        return (!applies || applies(*entry.second, is)) && may_share_file(*entry.second, is);
      });
      if (found == last) continue;
      is.paired = found->second->paired = true;
      pairing_.earlier[is.finding] = found->second->finding;
      waiting.erase(found);
    }
  }

  Candidates& earlier_;
  Candidates& later_;
  Pairing& pairing_;
};

// Without the text of a line, a rebuild can give the same call another id.
bool may_have_moved(const Candidate& was, const Candidate& is) {
  if (was.mark.precision == Precision::none || was.mark.by_call != is.mark.by_call) return false;
  if ((was.has_text() && is.has_text()) || (was.is_old() && is.is_old())) return false;
  const auto build = [](const Candidate& c) { return c.is_old() ? std::string_view() : c.finding->id_basis->build; };
  return (build(was).empty() || build(was) != build(is)) && may_share_file(was, is);
}

void find_doubts(const Candidates& earlier, const Candidates& later, const Landmarks& before, const Landmarks& after,
                 Pairing& pairing) {
  std::multimap<std::string, const Candidate*> absent;
  std::set<std::string> faults_out_of_sight;
  for (const Candidate& was : earlier) {
    if (was.paired) continue;
    absent.emplace(was.fault() + was.mark.by_call, &was);
    if (!after.shows_otherwise(was.mark, before)) continue;
    pairing.in_doubt.insert(was.finding);
    faults_out_of_sight.insert(was.fault());
  }
  for (const Candidate& is : later) {
    if (is.paired) continue;
    if (faults_out_of_sight.contains(is.fault()) && before.shows_otherwise(is.mark, after))
      pairing.in_doubt.insert(is.finding);
    for (auto [was, last] = absent.equal_range(is.fault() + is.mark.by_call); was != last; ++was) {
      if (may_have_moved(*was->second, is)) pairing.in_doubt.insert({was->second->finding, is.finding});
    }
  }
}

std::vector<const Finding*> addresses_in(const std::vector<Finding>& first, const std::vector<Finding>& second) {
  std::vector<const Finding*> addresses;
  for (const auto* list : {&first, &second}) {
    for (const Finding& finding : *list) addresses.push_back(&finding);
  }
  return addresses;
}

}  // namespace

std::vector<const Finding*> comparable_findings(const Report& report) {
  return addresses_in(report.findings, report.baselined);
}

std::vector<const Finding*> hidden_findings(const Report& report) {
  return addresses_in(report.suppressed, report.kept);
}

Pairing pair_findings(const Report& before, const Report& after) {
  const Landmarks seen_before(before);
  const Landmarks seen_after(after);
  Candidates earlier = candidates_of(comparable_findings(before), seen_before);
  Candidates later = candidates_of(comparable_findings(after), seen_after);
  Candidates hidden = candidates_of(hidden_findings(after), seen_after);

  Pairing pairing;
  Matcher(earlier, later, pairing).run();
  Matcher(earlier, hidden, pairing).run();
  for (const Candidates* list : {&later, &hidden}) find_doubts(earlier, *list, seen_before, seen_after, pairing);
  return pairing;
}

}  // namespace gpuleak::report
