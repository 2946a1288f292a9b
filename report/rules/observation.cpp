#include "report/rules/observation.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace gpuleak::report {

ProcessView::ProcessView(const record::Process& process, const Fate& fate, ProcessIndex index, Origins& finder)
    : record(process), finder(finder), fate(fate), index(index), origins(finder.resolve(process)) {
  const Curve empty = empty_curve(process);
  std::map<std::tuple<const Origin*, Resource, int32_t, bool>, size_t> positions;
  for (const record::Site& site : process.sites) {
    const Origin* from = origin(site.stack);
    const auto [entry, added] = positions.try_emplace({from, site.resource, site.device, site.kept}, usage.size());
    if (added) usage.push_back({from, site.resource, site.device, site.kept, {}, {}, empty});
    StackUsage& total = usage[entry->second];
    add(total.at_peak, site.at_peak);
    add(total.at_end, site.live.last);
    add(total.curve, site.live);
    total.sites.push_back(&site);
    total.has_pieces |= site.has_pieces;
  }
  for (const record::ChainShare& share : process.chains) chains.emplace(origin(share.stack)->place, &share);
}

const record::Device* ProcessView::device(int32_t ordinal) const {
  const auto found = std::ranges::find(record.devices, ordinal, &record::Device::ordinal);
  return found == record.devices.end() ? nullptr : &*found;
}

std::string ProcessView::gpu_uuid(int32_t ordinal) const {
  const record::Device* gpu = device(ordinal);
  return gpu != nullptr ? gpu->uuid : "";
}

Observation observe(Kind kind, Resource resource, const Origin& at, const ProcessView& view) {
  Observation observation;
  observation.kind = kind;
  observation.severity = row_of(kind).severity;
  observation.resource = resource;
  const bool is_callers = is_about_holding(kind) || row_of(resource).in_pool;
  observation.owner = is_callers ? owner_of(at, resource) : std::string_view(at.trace->owner);
  observation.at = &at;
  observation.process = view.index;
  (is_about_holding(kind) ? observation.acquired : observation.offending) = &at;
  return observation;
}

bool is_piece(const Origin& acquired, Resource resource) {
  const bool by_framework = acquired.pool != nullptr && acquired.pool == acquired.library;
  return row_of(resource).in_pool || (resource == Resource::pool_memory && by_framework);
}

const Library* framework_of(const Origin& acquired, Resource resource) {
  return is_piece(acquired, resource) ? acquired.library : nullptr;
}

std::string_view owner_of(const Origin& acquired, Resource resource) {
  return is_piece(acquired, resource) && acquired.trace->site ? kApplication : std::string_view(acquired.trace->owner);
}

std::vector<Holder> largest_holders(const std::vector<HeldAt>& held) {
  constexpr size_t kHolders = 8;
  std::vector<HeldAt> totals;
  std::map<std::tuple<const Place*, std::string_view, Resource>, size_t> positions;
  for (const auto& [origin, resource, usage, held_by] : held) {
    const auto [entry, added] =
        positions.try_emplace({origin->place, owner_of(*origin, resource), resource}, totals.size());
    if (added) totals.push_back({origin, resource, {}, held_by});
    add(totals[entry->second].usage, usage);
  }
  std::ranges::stable_sort(totals, larger, &HeldAt::usage);
  std::vector<Holder> holders;
  for (const auto& [origin, resource, usage, held_by] : totals) {
    if (holders.size() == kHolders) break;
    const Frame* site = origin->trace->site_frame();
    holders.push_back({std::string(owner_of(*origin, resource)), site != nullptr ? std::optional(*site) : std::nullopt,
                       resource, usage, held_by});
  }
  return holders;
}

}  // namespace gpuleak::report
