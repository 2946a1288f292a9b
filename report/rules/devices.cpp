// Faults in how a process uses its GPUs: running out of memory, and contexts that it does not need.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/rules/rules.h"

namespace gpuleak::report {

void observe_out_of_memory(const ProcessView& view, Observations& out) {
  std::set<std::pair<const Place*, Resource>> counted;
  for (const record::OutOfMemory& failure : view.record.out_of_memory) {
    Observation observation = observe(Kind::out_of_memory, failure.resource, *view.origin(failure.stack), view);
    const bool recovered = failure.recovered >= failure.count;
    if (recovered) {
      observation.severity = Severity::note;
      observation.help = "nothing failed for good: the allocation succeeded on a retry";
    }
    // `bytes` is the request, however many callers it failed for.
    const bool first = counted.emplace(observation.at->place, failure.resource).second;
    observation.usage = {failure.count, first ? failure.request : 0};
    observation.thread = failure.thread;
    observation.gpu = view.gpu_uuid(failure.device);

    std::vector<HeldAt> held;
    held.reserve(failure.holders.size());
    for (const record::Holder& holder : failure.holders)
      held.push_back({view.origin(holder.stack), holder.resource, holder.usage});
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
