#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "report/format/later_contents.h"
#include "report/format/singletons.h"
#include "report/format/text_tools.h"
#include "report/rules/rules.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

struct Held {
  Observation observation;
  int32_t device;
};

std::string describe_root(const record::Holding& holding) {
  if (holding.root == Root::stack) return "a local variable of a function that has not returned";
  return fmt::format("the {} {}", name_of(holding.root), variable_name(holding.root_symbol));
}

// Only a block that has never gone back to the cache is sure to be its first caller's still.
void give_to_cache(Observation& held, bool may_have_come_back) {
  const Library* cache = held.acquired->pool;
  if (cache == nullptr || !cache->pool_events || !(may_have_come_back || held.resource == Resource::event)) return;
  held.owner = cache->name;
  held.help = "nothing, if it has gone back to the cache, which does not show when it hands a block out again";
}

Held from_holding(const record::Holding& holding, const ProcessView& view) {
  const bool exited = view.record.state == ProcessState::exited;
  Observation held =
      observe(exited ? Kind::leak : Kind::live_at_termination, holding.resource, *view.origin(holding.stack), view);
  held.usage = {holding.count, holding.bytes};
  held.kept = holding.kept;
  held.thread = holding.thread;
  held.name = holding.name;
  held.test = view.test(holding.test);
  held.chain = holding.chain;
  held.is_left_behind = view.record.ends_with_check;
  give_to_cache(held, holding.came_back || !view.record.progress);
  // The search knows nothing of --own and --libraries.
  if (held.owner == kApplication) held.reach = holding.reach;
  if (held.reach == Reach::referenced) held.held_by = describe_root(holding);
  if (held.reach == Reach::unknown)
    held.reach_doubt = view.record.reach_doubt.empty() ? "it was not searched for" : view.record.reach_doubt;
  if (holding.device == kOnHost && occupies_gpu(holding.resource)) held.notes.emplace_back("this is host memory");
  if (holding.held_by_descriptor && exited) {
    held.help = "its handle was released, but the descriptor from cuMemExportToShareableHandle keeps it: close that";
  }
  if (view.record.state == ProcessState::running && held.owner == kApplication)
    held.help = "the process is still running and may yet release it";
  return {std::move(held), holding.device};
}

Held from_sweep(const record::Incident& incident, const ProcessView& view) {
  Observation swept = observe(Kind::leak, incident.resource, *view.origin(incident.acquired), view);
  swept.released = view.origin(incident.released);
  swept.usage = {incident.count, incident.bytes};
  swept.thread = incident.thread;
  swept.name = incident.name;
  swept.test = view.test(incident.test);
  swept.chain = incident.chain;
  swept.is_left_behind = incident.chain.has_value();
  give_to_cache(swept, true);
  swept.reach_doubt = "it was swept away before the exit";
  return {std::move(swept), incident.device};
}

// `cut_short`: the process ended in the middle of a test.
Severity severity_of(const Observation& held, uint64_t count_at_site, const record::Process& process, bool cut_short) {
  if (held.kind != Kind::leak || held.kept || held.owner != kApplication) return Severity::note;
  if (is_usual_at_exit(held.resource, count_at_site)) return Severity::note;
  if (framework_of(*held.acquired, held.resource) != nullptr) return Severity::note;
  const bool gave_up = process.state == ProcessState::exited && process.exit_status.value_or(0) != 0;
  const bool test_passed = held.test != nullptr && held.test->outcome == TestOutcome::passed && !cut_short;
  return gave_up && !test_passed ? Severity::warning : Severity::error;
}

// Its calls cannot be hooked.
bool is_linked_statically(const Trace& trace) {
  const Frame* site = trace.site_frame();
  return site != nullptr && !site->module.empty() && std::ranges::any_of(trace.frames, [&](const Frame& frame) {
           return frame.library == trace.owner && frame.module == site->module;
         });
}

// Whether none of this can belong to something that the library handed to the application.
bool is_librarys_own(const Observation& held, const std::set<std::string>& applications_objects) {
  const Library& library = *held.acquired->library;
  if (library.pool && adds_to_object(held.resource)) return false;
  if (!library.caches || library.objects == Library::Objects::unwatched) return false;
  if (library.objects == Library::Objects::none) return true;
  return !is_linked_statically(*held.acquired->trace) &&
         std::ranges::none_of(applications_objects, [&](const std::string& call) { return library.has_call(call); });
}

void doubt_libraries(std::vector<Held>& all) {
  std::set<std::string> applications_objects;  // by the calls that made them
  for (const Held& one : all) {
    const Observation& held = one.observation;
    if (held.owner == kApplication && row_of(held.resource).has_contents) applications_objects.insert(held.at->hooked);
  }
  for (Held& one : all) {
    Observation& held = one.observation;
    if (held.acquired->library == nullptr || held.owner == kApplication || row_of(held.resource).plumbing) continue;
    if (!is_librarys_own(held, applications_objects))
      held.help = fmt::format("release what you got from {}; whatever then remains is its own", held.owner);
  }
}

// What a library without caches holds lies inside one of its handles.
void doubt_sizes(std::vector<Held>& all) {
  std::set<const Library*> unassigned;
  for (const Held& one : all) {
    const Observation& held = one.observation;
    const Library* library = held.acquired->library;
    if (library != nullptr && !library->caches && held.owner != kApplication && !row_of(held.resource).has_contents &&
        adds_to_object(held.resource))
      unassigned.insert(library);
  }
  for (Held& one : all) {
    Observation& held = one.observation;
    if (held.owner != kApplication || held.resource != Resource::library_handle) continue;
    for (const Library* library : unassigned) {
      if (!library->has_call(held.at->hooked)) continue;
      held.may_be_larger = true;
      held.notes.push_back(
          fmt::format("it may be larger: {} holds memory that could not be assigned to one handle", library->name));
    }
  }
}

// Pieces whose addresses went to a later pool were not searched for. With the last pool's they are one fault.
void join_pieces_of_ended_pools(std::vector<Held>& all, size_t first_swept) {
  std::set<const Origin*> swept;
  for (const Held& one : std::span(all).subspan(first_swept)) {
    if (one.observation.resource == Resource::pool_piece) swept.insert(one.observation.acquired);
  }
  for (Held& one : all) {
    Observation& held = one.observation;
    if (!swept.contains(held.acquired)) continue;
    held.reach = Reach::unknown;
    held.held_by.clear();
    held.excuse = Excuse::none;
    held.reach_doubt = "its pool ended before the exit";
  }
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
  const auto maker_of = [&](record::StackIndex stack) { return view.origin(stack)->library; };
  const std::vector<record::Holding> holdings = record::holdings_with_later_contents(view.record, maker_of);
  const std::vector<bool> singletons =
      record::find_singletons(holdings, [&](auto stack) { return view.origin(stack)->call_path; });
  for (size_t i = 0; i < holdings.size(); ++i) {
    Observation& held = all.emplace_back(from_holding(holdings[i], view)).observation;
    if (singletons[i] && held.reach == Reach::referenced) held.excuse = Excuse::singleton;
  }
  for (const record::Incident& incident : view.record.incidents) {
    if (incident.kind == Kind::leak && incident.acquired) all.push_back(from_sweep(incident, view));
  }

  join_pieces_of_ended_pools(all, holdings.size());
  doubt_libraries(all);
  doubt_sizes(all);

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

  const bool cut_short = std::ranges::count(view.record.tests, TestOutcome::unfinished, &record::Test::outcome) > 0;
  out.reserve(out.size() + all.size());
  for (Held& held : all) {
    Observation& observation = held.observation;
    observation.severity = severity_of(
        observation, row_of(observation.resource).one_per_process ? counts[site_of(held)] : 0, view.record, cut_short);
    observation.gpu = view.gpu_uuid(held.device);
    if (observation.severity != Severity::note) add_caveats(observation, view.record);
    out.push_back(std::move(observation));
  }
}

}  // namespace gpuleak::report
