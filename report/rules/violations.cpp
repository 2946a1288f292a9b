#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/model/code_names.h"
#include "report/rules/rules.h"
#include "report/rules/uses.h"

namespace gpuleak::report {
namespace {

bool is_applications(const Origin* origin) { return origin != nullptr && origin->library == nullptr; }

// The runtime lets go of its context and modules after the driver has shut down, in every program.
bool is_runtimes_clean_up(const Origin& offending) {
  const std::string& call = offending.hooked;
  return offending.runtimes_own &&
         (call == "cuDevicePrimaryCtxRelease" || call == "cuLibraryUnload" || call == "cuModuleUnload");
}

bool application_caused(const Observation& violation) {
  if (violation.kind == Kind::call_after_shutdown || violation.kind == Kind::use_after_fork) {
    return violation.at->trace->site.has_value();
  }
  return is_applications(violation.released) && violation.released->trace->site;
}

void blame(Observation& violation) {
  if (violation.kind == Kind::freed_while_registered && violation.acquired != nullptr) {
    // Whoever registered the memory has to unregister it. A library's registration cache watches for the unmap.
    violation.owner = violation.acquired->trace->owner;
    if (violation.owner == kApplication) return;
    // To that cache, a block that stays in the heap is still there.
    violation.severity = violation.offending->hooked == "free" ? Severity::note : Severity::warning;
    return;
  }
  // A library's destructor that ends in its CUDA call leaves no frame; what it releases still tells whose it is.
  if (violation.owner == kApplication && !violation.at->trace->site && violation.acquired != nullptr) {
    violation.owner = violation.acquired->trace->owner;
  }
  if (violation.owner == kApplication) return;
  if (application_caused(violation)) {
    violation.notes.push_back(
        fmt::format("the call was made inside {}, but the application caused it", violation.owner));
    return;
  }
  violation.severity = Severity::warning;
  const Library* library = violation.at->library;
  if (library != nullptr && library->objects != Library::Objects::none && violation.at->trace->site) {
    violation.help =
        fmt::format("check that what you give {} here is still alive; if so, report this there", violation.owner);
  }
}

// Where the driver started first, the runtime's own shutdown takes the context with it. Nobody destroyed it too early.
bool met_runtimes_shutdown(const record::Incident& incident, const Origin* released) {
  constexpr int kShutDown = 4;
  const bool swept =
      incident.kind == Kind::release_after_context_destroyed || incident.kind == Kind::use_after_context_destroyed;
  return swept && incident.result == kShutDown && released != nullptr && is_runtimes_clean_up(*released);
}

Observation from_incident(const record::Incident& incident, const Origin& offending, const ProcessView& view) {
  const Origin* released = view.origin(incident.released);
  const bool late = met_runtimes_shutdown(incident, released);
  Observation violation = observe(late ? Kind::call_after_shutdown : incident.kind, incident.resource, offending, view);
  violation.acquired = view.origin(incident.acquired);
  violation.released = late ? nullptr : released;
  violation.incident = &incident;
  violation.usage = {incident.count, incident.bytes};
  violation.phase = view.record.forked ? Phase::forked_child : offending.phase;
  violation.thread = incident.thread;
  violation.gpu = view.gpu_uuid(incident.device);
  violation.name = incident.name;
  violation.test = view.test(incident.test);
  if (incident.result) {
    violation.result = result_name(offending.trace->call, *incident.result);
  } else if (view.record.state == ProcessState::terminated && !row_of(incident.resource).in_pool) {
    violation.notes.emplace_back("the call never returned: the process died in it");
  }
  if (incident.resource == Resource::graph && released != nullptr && released->hooked.starts_with("cuStream")) {
    violation.help = "when a capture into a graph fails, the driver destroys that graph: clear the handle";
  }
  blame(violation);
  if (incident.use && incident.offending) explain_use(*incident.use, view, violation);
  return violation;
}

// Frameworks destroy their cached handles among their own static objects, where that changes nothing.
bool is_librarys_clean_up(const Observation& violation) {
  return violation.kind == Kind::call_after_shutdown && violation.severity != Severity::error;
}

void fold(Observation& first, Observation later) {
  if (later.severity < first.severity) std::swap(first, later);
  add(first.usage, later.usage);
  // Finding notes are a set, so this appears once.
  if (first.resource != later.resource)
    first.notes.emplace_back("the count includes other kinds of resource that the same call met");
}

}  // namespace

void observe_violations(const ProcessView& view, Observations& out) {
  std::vector<const record::Incident*> incidents;
  for (const record::Incident& incident : view.record.incidents) {
    if (!is_about_holding(incident.kind) && (incident.offending || incident.acquired)) incidents.push_back(&incident);
  }
  // The clock is coarse, so the destruction of a library's object is put before what went wrong inside it.
  std::ranges::stable_sort(incidents, {}, [](const record::Incident* incident) {
    return std::pair(!row_of(incident->resource).has_contents, incident->time);
  });

  // One call into a library can trip over many of its resources. The first names the fault; the rest follow from it.
  std::map<std::pair<const Place*, std::string_view>, size_t> library_calls;
  std::set<const Place*> wrong_destroys;
  for (const record::Incident* incident : incidents) {
    const Origin& offending = *view.origin(incident->offending ? incident->offending : incident->acquired);
    if (is_runtimes_clean_up(offending) || (incident->use && !may_be_use(*incident->use))) continue;
    Observation violation = from_incident(*incident, offending, view);
    if (row_of(violation.resource).has_contents) {
      wrong_destroys.insert(offending.place);
      if (is_librarys_clean_up(violation)) continue;
    } else if (wrong_destroys.contains(offending.place)) {
      continue;
    } else if (offending.library != nullptr && violation.kind != Kind::unfinished_capture) {
      const auto [entry, added] = library_calls.try_emplace({offending.place, violation.owner}, out.size());
      if (!added) {
        fold(out[entry->second], std::move(violation));
        continue;
      }
    }
    out.push_back(std::move(violation));
  }
}

}  // namespace gpuleak::report
