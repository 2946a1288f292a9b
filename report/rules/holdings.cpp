#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "report/format/text_tools.h"
#include "report/rules/rules.h"

namespace gpuleak::report {
namespace {

struct Held {
  Observation observation;
  int32_t device;
};

Held from_holding(const record::Holding& holding, const ProcessView& view) {
  const bool exited = view.record.state == ProcessState::exited;
  Observation held =
      observe(exited ? Kind::leak : Kind::live_at_termination, holding.resource, *view.origin(holding.stack), view);
  held.usage = {holding.count, holding.bytes};
  held.kept = holding.kept;
  held.thread = holding.thread;
  held.name = holding.name;
  if (view.record.state == ProcessState::running) held.help = "the process is still running and may yet release it";
  return {std::move(held), holding.device};
}

Held from_sweep(const record::Incident& incident, const ProcessView& view) {
  Observation swept = observe(Kind::leak, incident.resource, *view.origin(incident.acquired), view);
  swept.released = view.origin(incident.released);
  swept.usage = {incident.count, incident.bytes};
  swept.thread = incident.thread;
  swept.name = incident.name;
  return {std::move(swept), incident.device};
}

Severity severity_of(const Observation& held, uint64_t count_at_site, const record::Process& process) {
  if (held.kind != Kind::leak || held.kept || held.owner != kApplication) return Severity::note;
  if (is_usual_at_exit(held.resource, count_at_site)) return Severity::note;
  const bool gave_up = process.state == ProcessState::exited && process.exit_status.value_or(0) != 0;
  return gave_up ? Severity::warning : Severity::error;
}

void add_caveats(Observation& leak, const record::Process& process) {
  if (leak.severity == Severity::warning) {
    leak.notes.push_back(fmt::format("the process exited with status {}, so it may have given up before releasing this",
                                     process.exit_status.value_or(0)));
  }
  if (leak.released != nullptr) return;
  // Libraries carry stripped runtimes of their own, but they do not free the application's resources.
  for (const std::string& module : process.late_calls_unseen) {
    const bool on_stack = std::ranges::any_of(leak.acquired->trace->frames, [&](const Frame& frame) {
      return frame.role == Role::application && file_name(frame.module) == file_name(module);
    });
    if (!on_stack) continue;
    leak.notes.push_back(
        fmt::format("a late free cannot be ruled out: calls after shutdown could not be watched in {} (stripped, or "
                    "patching is off)",
                    file_name(module)));
  }
}

}  // namespace

void observe_holdings(const ProcessView& view, Observations& out) {
  std::vector<Held> all;
  all.reserve(view.record.holdings.size());
  for (const record::Holding& holding : view.record.holdings) all.push_back(from_holding(holding, view));
  for (const record::Incident& incident : view.record.incidents) {
    if (incident.kind == Kind::leak && incident.acquired) all.push_back(from_sweep(incident, view));
  }

  // By whole stack: one helper may load several modules, each once.
  const auto site_of = [](const Held& held) {
    return std::tuple(held.observation.at, held.observation.resource, held.device);
  };
  std::map<std::tuple<const Origin*, Resource, int32_t>, uint64_t> counts;
  for (Held& held : all) {
    Observation& observation = held.observation;
    if (!row_of(observation.resource).one_per_process) continue;
    if (!observation.at->runtimes_own) {
      counts[site_of(held)] += observation.usage.count;
      continue;
    }
    if (observation.owner == kApplication) observation.owner = kCudaRuntime;
    observation.one_per_owner = true;
  }

  for (Held& held : all) {
    Observation& observation = held.observation;
    observation.severity =
        severity_of(observation, row_of(observation.resource).one_per_process ? counts[site_of(held)] : 0, view.record);
    observation.gpu = view.gpu_uuid(held.device);
    if (observation.severity != Severity::note) add_caveats(observation, view.record);
    out.push_back(std::move(observation));
  }
}

}  // namespace gpuleak::report
