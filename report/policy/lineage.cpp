#include "report/policy/lineage.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "report/merge/finding_ids.h"
#include "report/model/findings.h"
#include "report/policy/path_matcher.h"

namespace gpuleak::report {
namespace {

void add_lines(std::deque<Line>& lines, const std::vector<const Finding*>& findings, StepTable& steps,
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
    for (Path& path : paths_of(*finding)) line.ways.emplace_back(*finding, std::move(path), steps);
  }
}

StepTable::Foreign foreign_functions(const Report& before, const Report& after) {
  StepTable::Foreign foreign;
  for (const Report* report : {&before, &after}) {
    for (const Finding* finding : comparable_findings(*report)) {
      for (const Path& path : paths_of(*finding)) {
        for (const TraceRef& trace : {path.stacks.acquired, path.stacks.offending}) {
          if (trace) StepTable::add_foreign(*trace, foreign);
        }
      }
    }
  }
  return foreign;
}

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
  StepTable steps(foreign_functions(before, after));
  std::deque<Line> earlier;
  std::deque<Line> later;
  add_lines(earlier, comparable_findings(before), steps);
  add_lines(later, comparable_findings(after), steps);
  add_lines(later, hidden_findings(after), steps, true);
  find_partners(earlier, later, pairing);
  match_paths(earlier, later);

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
