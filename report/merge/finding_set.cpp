#include "report/merge/finding_set.h"

#include <algorithm>

#include "report/merge/finding_ids.h"
#include "report/merge/site_notes.h"
#include "report/model/findings.h"
#include "report/model/wording.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

TraceRef trace_of(const Origin* origin) { return origin != nullptr ? origin->trace : nullptr; }

void remember(std::vector<std::string>& list, std::string text) {
  constexpr size_t kMost = 8;
  if (!text.empty() && list.size() < kMost && std::ranges::find(list, text) == list.end())
    list.push_back(std::move(text));
}

const Place* place_of(const Observation& observation) {
  if (observation.one_per_owner) return nullptr;
  // Destructors that end in their CUDA call all look alike, so what they release has to tell them apart.
  const bool faceless = !observation.at->trace->site && observation.at->library == nullptr;
  return faceless && observation.acquired != nullptr ? observation.acquired->place : observation.at->place;
}

// What a finding says only once comes from its first observation of the worst severity.
void describe(Finding& finding, Observation& observation) {
  finding.kind = observation.kind;
  finding.severity = observation.severity;
  finding.resource = observation.resource;
  finding.owner = observation.owner;
  const Frame* site = observation.at->trace->site_frame();
  finding.site = site != nullptr ? std::optional(*site) : std::nullopt;
  if (finding.kind == Kind::leak) finding.reach = observation.reach;
  finding.reach_doubt = std::move(observation.reach_doubt);
  finding.excuse = observation.excuse;
  if (observation.chain) finding.contents = observation.chain->contents;
  finding.phase = observation.phase;
  finding.thread = observation.thread;
  finding.result = std::move(observation.result);
  finding.help = std::move(observation.help);
  finding.grows_with = std::move(observation.grows_with);
  finding.pressure = std::move(observation.pressure);
  finding.notes.clear();
}

}  // namespace

void FindingSet::add(Observation observation) {
  // A library's cache is one fault, whatever it caches.
  const bool any_resource = observation.one_per_owner && observation.kind == Kind::freed_while_imported;
  const Key key{place_of(observation),
                observation.kind,
                any_resource ? Resource::unknown : observation.resource,
                observation.kept,
                observation.owner,
                observation.reach,
                observation.excuse,
                observation.chain ? observation.grows_with : ""};
  const auto [position, added] = entries_.try_emplace(key);
  Entry& entry = position->second;
  Finding& finding = entry.finding;
  if (added || observation.severity < finding.severity) {
    describe(finding, observation);
    entry.at = observation.at;
  }
  if (observation.severity == finding.severity) {
    for (std::string& note : observation.notes) remember(finding.notes, std::move(note));
  }
  finding.may_be_larger |= observation.may_be_larger;
  remember(finding.names, std::move(observation.name));
  // One holder reads differently at each of its sizes.
  if (key.holder.empty() || entry.held_by.empty()) remember(entry.held_by, std::move(observation.held_by));
  if (!observation.gpu.empty()) entry.gpus.insert(std::move(observation.gpu));

  const auto speed = [](const Growth& growth) { return std::pair(growth.bytes_per_second, growth.count_per_second); };
  if (observation.growth && (!finding.growth || speed(*finding.growth) < speed(*observation.growth)))
    finding.growth = observation.growth;
  if (observation.importers) {
    entry.importers.insert(observation.importers->processes.begin(), observation.importers->processes.end());
    finding.importers = {
        {}, std::max(finding.importers.value_or(Importers()).peak_bytes, observation.importers->peak_bytes)};
  }

  const std::array origins{observation.acquired, observation.released, observation.imported, observation.offending};
  const auto [known, is_new] = entry.path_positions.try_emplace({origins, observation.severity}, entry.paths.size());
  if (is_new) {
    const Stacks stacks{trace_of(observation.acquired), trace_of(observation.released), trace_of(observation.imported),
                        trace_of(observation.offending)};
    entry.paths.push_back({observation.severity, {}, {}, stacks});
  }
  Path& path = entry.paths[known->second];
  report::add(path.usage, observation.usage);
  if (const record::Test* test = observation.test)
    path.tests.push_back({test->name, test->parameter, observation.usage});
  if (path.shares.empty() || path.shares.back().process != observation.process)
    path.shares.push_back({observation.process, {}});
  report::add(path.shares.back().usage, observation.usage);
}

void FindingSet::finish(Report& report) {
  std::vector<const Place*> places;
  std::vector<const Place*> kept_places;
  for (auto& [key, entry] : entries_) {
    Finding& finding = entry.finding;
    set_paths(finding, std::move(entry.paths), report.processes);
    finding.gpus.assign(entry.gpus.begin(), entry.gpus.end());
    if (finding.importers) finding.importers->processes.assign(entry.importers.begin(), entry.importers.end());
    if (key.kept) finding.help = "nothing: it is marked as kept on purpose";
    if (finding.help.empty()) finding.help = advice(finding);
    finding.held_by = format_list(entry.held_by);
    explain_site(finding, *entry.at);
    (key.kept ? report.kept : report.findings).push_back(std::move(finding));
    (key.kept ? kept_places : places).push_back(key.place);
  }
  entries_.clear();
  give_ids(report.findings, places);
  give_ids(report.kept, kept_places);
  sort_findings(report.findings);
  sort_findings(report.kept);
}

}  // namespace gpuleak::report
