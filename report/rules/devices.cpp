// Faults in how a process uses its GPUs: running out of memory, and contexts that it does not need.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/rules/chains.h"
#include "report/rules/rules.h"

namespace gpuleak::report {
namespace {

bool is_same_line(const Frame* a, const Frame* b) {
  return a == nullptr || b == nullptr ? a == b : a->file == b->file && a->line == b->line;
}

// A pool refused a piece because the driver had refused it a block, and that failure has the finding.
bool follows_drivers_refusal(const record::OutOfMemory& failure, const ProcessView& view) {
  const Origin& origin = *view.origin(failure.stack);
  return row_of(failure.resource).in_pool &&
         std::ranges::any_of(view.record.out_of_memory, [&](const record::OutOfMemory& other) {
           const Origin& asking = *view.origin(other.stack);
           return !row_of(other.resource).in_pool && other.recovered < other.count && asking.pool == origin.pool &&
                  is_same_line(asking.trace->site_frame(), origin.trace->site_frame());
         });
}

}  // namespace

void observe_out_of_memory(const ProcessView& view, Observations& out) {
  std::set<std::pair<const Place*, Resource>> counted;
  for (const record::OutOfMemory& failure : view.record.out_of_memory) {
    const Origin& origin = *view.origin(failure.stack);
    if (follows_drivers_refusal(failure, view)) continue;
    Observation observation = observe(Kind::out_of_memory, failure.resource, origin, view);
    if (failure.recovered >= failure.count) {
      observation.severity = Severity::note;
      observation.help = "nothing failed for good: the allocation succeeded on a retry";
    } else if (origin.pool != nullptr && origin.pool == origin.library && went_on_after(failure, view.record)) {
      // A framework raises an exception, so to go on is to have dealt with it.
      observation.severity = Severity::note;
      observation.help = "nothing failed for good: the program went on working";
    }
    // `bytes` is the request, however many callers it failed for.
    const bool first = counted.emplace(observation.at->place, failure.resource).second;
    observation.usage = {failure.count, first ? failure.request : 0};
    observation.thread = failure.thread;
    observation.gpu = view.gpu_uuid(failure.device);

    std::vector<HeldAt> held;
    held.reserve(failure.holders.size());
    for (const record::Holder& holder : failure.holders) {
      const Origin* from = view.origin(holder.stack);
      held.push_back({from, holder.resource, holder.usage, holder_of(from->place, holder.resource, view)});
    }
    observation.pressure = {failure.request,     failure.gpu_free,      failure.gpu_total, failure.driver_pool,
                            failure.tensor_pool, largest_holders(held), failure.totals};
    out.push_back(std::move(observation));
  }
}

void observe_idle_contexts(const ProcessView& view, Observations& out) {
  const auto& devices = view.record.devices;
  if (std::ranges::none_of(devices, &record::Device::used)) return;
  for (const record::Device& device : devices) {
    if (device.used || !device.opened) continue;
    Observation observation = observe(Kind::idle_context, Resource::context, *view.origin(device.opened), view);
    std::swap(observation.acquired, observation.offending);
    observation.usage.count = 1;
    observation.gpu = device.uuid;
    observation.notes.push_back(
        fmt::format("the context is on GPU {}, while the process works on another", device.ordinal));
    out.push_back(std::move(observation));
  }
}

}  // namespace gpuleak::report
