// A library's own threads touch its memory without any CUDA call, so a reset may leave only the crash to go by.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>

#include "report/rules/rules.h"

namespace gpuleak::report {
namespace {

struct Lost {
  const Origin* acquired;
  Resource resource;
  Usage usage;
};

// Host memory is what a library's thread can fault on, so it is the one to show.
auto suspicion(const Lost& lost) { return std::pair(row_of(lost.resource).addressable_on_host, lost.usage.bytes); }

bool is_users(const Origin* call) { return call != nullptr && call->library == nullptr && call->trace->site; }

const Origin* destruction_under_way(const ProcessView& view) {
  for (const record::CallUnderWay& under_way : view.record.under_way) {
    const Origin* call = view.origin(under_way.stack);
    if (!is_users(call)) continue;
    if (call->hooked == "cuDevicePrimaryCtxReset" || call->hooked == "cuCtxDestroy") return call;
    // Only the last release destroys anything, so it takes a fault to suspect one.
    if (call->hooked == "cuDevicePrimaryCtxRelease" && view.record.signal) return call;
  }
  return nullptr;
}

// The user's latest call that swept a library's resources away.
const Origin* latest_destruction(const ProcessView& view) {
  const record::Incident* latest = nullptr;
  for (const record::Incident& swept : view.record.incidents) {
    if (swept.kind != Kind::leak || !swept.acquired || view.origin(swept.acquired)->library == nullptr) continue;
    if (is_users(view.origin(swept.released)) && (latest == nullptr || swept.time > latest->time)) latest = &swept;
  }
  return latest != nullptr ? view.origin(latest->released) : nullptr;
}

std::vector<Lost> lost_by_libraries(const ProcessView& view, const Origin* destruction, bool under_way) {
  std::vector<Lost> lost;
  for (const record::Holding& held : view.record.holdings) {
    if (under_way) lost.push_back({view.origin(held.stack), held.resource, {held.count, held.bytes}});
  }
  for (const record::Incident& swept : view.record.incidents) {
    if (swept.kind != Kind::leak || !swept.acquired || view.origin(swept.released) != destruction) continue;
    lost.push_back({view.origin(swept.acquired), swept.resource, {swept.count, swept.bytes}});
  }
  std::erase_if(lost, [](const Lost& one) {
    return one.acquired->library == nullptr || !row_of(one.resource).used_by_library_threads;
  });
  return lost;
}

std::vector<std::string> who_held_what(const std::vector<Lost>& lost) {
  std::map<std::string_view, std::set<std::string_view>> kinds;
  for (const Lost& one : lost) kinds[one.acquired->library->name].insert(name_of(one.resource));
  std::vector<std::string> notes;
  notes.reserve(kinds.size());
  for (const auto& [library, resources] : kinds)
    notes.push_back(fmt::format("{} still held: {}", library, fmt::join(resources, ", ")));
  return notes;
}

}  // namespace

void observe_fatal_reset(const ProcessView& view, Observations& out) {
  const record::Process& process = view.record;
  const int signal = process.signal.value_or(0);
  const bool faulted = signal == SIGSEGV || signal == SIGBUS;
  if (process.state != ProcessState::terminated || view.fate.replaced || (process.signal && !faulted)) return;
  // A call that was seen to go wrong explains the crash better.
  if (std::ranges::any_of(
          out, [](const Observation& seen) { return seen.offending != nullptr && seen.severity == Severity::error; }))
    return;

  const Origin* under_way = destruction_under_way(view);
  const Origin* destruction = under_way != nullptr || !faulted ? under_way : latest_destruction(view);
  if (destruction == nullptr) return;
  const std::vector<Lost> lost = lost_by_libraries(view, destruction, under_way != nullptr);
  if (lost.empty()) return;

  const Lost& shown = *std::ranges::max_element(lost, {}, suspicion);
  const std::string& library = shown.acquired->library->name;
  Observation crash = observe(Kind::use_after_context_destroyed, shown.resource, *destruction, view);
  crash.severity = faulted && under_way != nullptr ? Severity::error : Severity::warning;
  crash.owner = library;
  crash.usage = shown.usage;
  crash.acquired = shown.acquired;
  crash.released = destruction;
  crash.offending = nullptr;
  crash.notes = who_held_what(lost);
  crash.notes.push_back(
      fmt::format("the process died {} this call, before any later CUDA call went wrong; a thread of {} probably "
                  "touched what it had lost",
                  under_way != nullptr ? "during" : "after", library));
  crash.help = fmt::format("finalize {} before {}, or leave that call out", library, destruction->trace->call);
  out.push_back(std::move(crash));
}

}  // namespace gpuleak::report
