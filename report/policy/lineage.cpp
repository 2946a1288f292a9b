#include "report/policy/lineage.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "report/merge/finding_ids.h"
#include "report/model/findings.h"
#include "report/policy/call_paths.h"

namespace gpuleak::report {
namespace {

struct Line;

struct Way {
  Way(const Finding& finding, Path whole, const CallPath::Foreign& foreign)
      : finding(&finding),
        path(std::move(whole)),
        route(leading_trace(path.stacks), foreign),
        acquisition(path.stacks.offending ? path.stacks.acquired.get() : nullptr, foreign) {}

  [[nodiscard]] bool is_note() const { return path.severity == Severity::note; }

  const Finding* finding;
  Path path;
  CallPath route;
  CallPath acquisition;            // of a fault that has an offending call
  const Line* taken_by = nullptr;  // of an earlier one
  std::vector<Way*> earlier;       // of a later one
};

// A finding and its twins.
struct Line {
  std::vector<const Finding*> findings;
  std::deque<Way> ways;
  std::vector<Line*> partners;  // of a later one
  bool hidden = false;
};

void add_lines(std::deque<Line>& lines, const std::vector<const Finding*>& findings, const CallPath::Foreign& foreign,
               bool hidden = false) {
  std::multimap<std::string, Line*> by_id;
  for (const Finding* finding : findings) {
    const std::string id = finding->id.substr(0, kShortId);
    const auto [first, last] = by_id.equal_range(id);
    const auto twin =
        std::find_if(first, last, [&](auto& one) { return are_twins(*one.second->findings[0], *finding); });
    Line& line = twin != last ? *twin->second : *by_id.emplace(id, &lines.emplace_back())->second;
    line.hidden = hidden;
    line.findings.push_back(finding);
    for (Path& path : paths_of(*finding)) line.ways.emplace_back(*finding, std::move(path), foreign);
  }
}

CallPath::Foreign foreign_functions(const Report& before, const Report& after) {
  CallPath::Foreign foreign;
  for (const Report* report : {&before, &after}) {
    for (const Finding* finding : comparable_findings(*report)) {
      for (const Path& path : paths_of(*finding)) {
        for (const TraceRef& trace : {path.stacks.acquired, path.stacks.offending}) {
          if (trace) CallPath::add_foreign(*trace, foreign);
        }
      }
    }
  }
  return foreign;
}

bool is_same_fault(const Finding& a, const Finding& b) {
  return a.kind == b.kind && a.resource == b.resource && a.owner == b.owner;
}

// How a library gets to its own faults varies, and a note accuses nobody.
bool goes_by_path(const Way& way) { return !way.is_note() && way.finding->owner == kApplication && way.finding->site; }

// An allocator's destructor was a site for 0.1.0, and now leaves none.
const CallPath& route_like(const Way& was, const Way& is) {
  const TraceRef& offending = is.path.stacks.offending;
  return offending && !offending->site && was.acquisition.has_site() ? was.acquisition : was.route;
}

class PathMatcher {
 public:
  explicit PathMatcher(std::deque<Line>& earlier) {
    for (Line& line : earlier) {
      for (Way& way : line.ways) {
        for (const CallPath* route : {&way.route, &way.acquisition}) {
          if (!route->has_site()) continue;
          by_site_.emplace(route->site_function(), &way);
          for (const std::string& function : route->other_sites()) by_other_site_.emplace(function, &way);
        }
      }
    }
  }

  // Each takes one first, so that lines which are known too roughly to be told apart do not take each other's.
  void match(std::deque<Line>& later) {
    for (const Likeness likeness : {Likeness::unmoved, Likeness::same_text, Likeness::edited}) {
      for (Line& line : later) {
        for (Way& way : line.ways) {
          if (way.earlier.empty()) take(line, way, likeness, true);
        }
      }
    }
    for (Line& line : later) {
      for (Way& way : line.ways) take(line, way, Likeness::same_text, false);
    }
  }

 private:
  void take(const Line& line, Way& is, Likeness likeness, bool only_one) const {
    const auto consider = [&](Way& was, bool same_site) {
      // The copies that a compiler makes of one path share it. An edited one has to be the only heir.
      const bool shareable = only_one && was.taken_by == &line && likeness != Likeness::edited;
      if ((only_one && !is.earlier.empty()) || (was.taken_by != nullptr && !shareable)) return;
      const bool same =
          same_site ? !goes_by_path(is) || was.route.has_callers_of(is.route, likeness)
                    : is_same_fault(*was.finding, *is.finding) && route_like(was, is).continues(is.route, likeness);
      // A note and a fault meet only when nothing better is left.
      if (!same || (only_one && was.is_note() != is.is_note() && likeness != Likeness::edited)) return;
      was.taken_by = &line;
      is.earlier.push_back(&was);
    };
    for (Line* partner : line.partners) {
      for (Way& was : partner->ways) consider(was, true);
    }
    const auto consider_all = [&](const Index& index, const std::string& function) {
      for (auto [at, last] = index.equal_range(function); at != last; ++at) consider(*at->second, false);
    };
    if (is.route.has_site()) consider_all(by_other_site_, is.route.site_function());
    for (const std::string& function : is.route.other_sites()) consider_all(by_site_, function);
  }

  using Index = std::multimap<std::string, Way*>;
  Index by_site_;
  Index by_other_site_;
};

void find_partners(std::deque<Line>& earlier, std::deque<Line>& later, const Pairing& pairing) {
  std::map<const Finding*, Line*> line_of;
  for (Line& line : earlier) {
    for (const Finding* finding : line.findings) line_of[finding] = &line;
  }
  for (Line& line : later) {
    for (const Finding* finding : line.findings) {
      const auto was = pairing.earlier.find(finding);
      if (was != pairing.earlier.end() && std::ranges::count(line.partners, line_of.at(was->second)) == 0)
        line.partners.push_back(line_of.at(was->second));
    }
  }
}

Lineage lineage_of(const Line& line, bool of_notes) {
  Lineage lineage;
  for (const Finding* finding : line.findings) {
    if ((finding->severity == Severity::note) == of_notes) lineage.findings.push_back(finding);
  }
  const auto counts = [&](const Way* way) { return of_notes || !way->is_note(); };
  std::set<const Way*> taken;
  for (const Way& way : line.ways) {
    if (of_notes ? way.finding->severity != Severity::note : way.is_note()) continue;
    lineage.paths.push_back(way.path);
    if (way.earlier.empty()) lineage.added.push_back(way.path);
    lineage.was_note |= !way.earlier.empty() && std::ranges::none_of(way.earlier, counts);
    for (const Way* was : way.earlier) {
      lineage.partner = was->finding;
      if (counts(was) && taken.insert(was).second) lineage.earlier.push_back(was->path);
    }
  }
  for (const Line* partner : line.partners) {
    lineage.partner = partner->findings.front();
    for (const Way& was : partner->ways) {
      if (was.taken_by == nullptr && counts(&was)) lineage.vanished.push_back(was.path);
    }
  }
  return lineage;
}

}  // namespace

Lineages trace_lineages(const Report& before, const Report& after) {
  Pairing pairing = pair_findings(before, after);
  const CallPath::Foreign foreign = foreign_functions(before, after);
  std::deque<Line> earlier;
  std::deque<Line> later;
  add_lines(earlier, comparable_findings(before), foreign);
  add_lines(later, comparable_findings(after), foreign);
  add_lines(later, hidden_findings(after), foreign, true);
  find_partners(earlier, later, pairing);
  PathMatcher(earlier).match(later);

  Lineages result;
  result.in_doubt = std::move(pairing.in_doubt);
  for (const Line& line : later) {
    for (const Line* partner : line.partners)
      result.still_there.insert(partner->findings.begin(), partner->findings.end());
    for (const Way& way : line.ways) {
      for (const Way* was : way.earlier) result.still_there.insert(was->finding);
    }
    for (const bool of_notes : {false, true}) {
      Lineage lineage = line.hidden ? Lineage() : lineage_of(line, of_notes);
      if (lineage.findings.empty()) continue;
      if (lineage.added.empty() || !line.partners.empty()) {
        for (const Finding* finding : lineage.findings) result.in_doubt.erase(finding);
      }
      result.of_later.push_back(std::move(lineage));
    }
  }
  for (const Finding* was : result.still_there) result.in_doubt.erase(was);
  return result;
}

}  // namespace gpuleak::report
