#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "report/attribute/attribute.h"
#include "report/model/releases.h"
#include "report/rules/chains.h"
#include "report/rules/growth_by_clock.h"
#include "report/rules/pools.h"
#include "report/rules/rules.h"

namespace gpuleak::report {
namespace {

using SiteKey = std::tuple<const Place*, std::string_view, Resource>;
using SiteStacks = std::vector<const StackUsage*>;

std::optional<double> seconds_until_full(const Growth& growth, const StackUsage& stack, const ProcessView& view) {
  const record::Device* gpu = view.device(stack.device);
  const bool fills_gpu = occupies_gpu(stack.resource) || row_of(stack.resource).in_pool;
  if (view.record.state != ProcessState::running || gpu == nullptr || !fills_gpu || growth.bytes_per_second <= 0)
    return std::nullopt;
  const uint64_t used = std::max(gpu->driver_used.last.bytes, stack.at_end.bytes);
  if (used > gpu->total_bytes) return std::nullopt;
  return static_cast<double>(gpu->total_bytes - used) / growth.bytes_per_second;
}

Observation growing(const StackUsage& stack, Growth growth, const ProcessView& view) {
  Observation observation = observe(Kind::growth, stack.resource, *stack.origin, view);
  observation.usage = growth.peak;
  observation.gpu = view.gpu_uuid(stack.device);
  growth.seconds_until_full = seconds_until_full(growth, stack, view);
  observation.growth = growth;
  if (is_pool_block(stack)) {
    const Library* library = stack.origin->pool;
    observation.notes.push_back(fmt::format(
        "this is {}'s pool, whose inside is not visible: the line that made it grow may not be the one that leaks",
        library->name));
    if (!library->pool_advice.empty()) observation.help = how_to_look(*library, view.record);
  } else if (observation.owner != kApplication && is_piece(*stack.origin, stack.resource)) {
    observation.help =
        fmt::format("a thread of {}'s made these for your code, as a data loader does: look for what keeps them",
                    observation.owner);
  }
  return observation;
}

Maker maker_of(const Origin& origin) {
  if (origin.pool == nullptr || origin.pool != origin.library) return Maker::program;
  const bool in_backward_pass = std::ranges::any_of(
      origin.trace->frames, [](const Frame& frame) { return frame.function.starts_with("torch::autograd::Engine::"); });
  return in_backward_pass ? Maker::backward_pass : Maker::framework;
}

void observe_site(const SiteStacks& stacks, const ProcessView& view, Observations& out) {
  if (!view.record.progress) {
    for (const auto& [stack, growth] : find_growth_by_clock(stacks, view.record))
      out.push_back(growing(*stack, growth, view));
    return;
  }
  std::vector<const record::Site*> all;
  for (const StackUsage* stack : stacks) all.insert(all.end(), stack->sites.begin(), stack->sites.end());
  std::optional<LineHistory> line;
  const auto look_at = [&](Sites sites, size_t stack_count, const StackUsage& stack) {
    const auto climb = find_climb(sites, stack_count, maker_of(*stack.origin), view.record);
    // Each piece of graph memory has a graph of its own, so a few of them are no loop's steps.
    constexpr uint64_t kFewGraphs = 32;
    if (climb && stack.resource == Resource::graph_memory && climb->growth.steps < kFewGraphs) return;
    if (!climb) return;
    if (!line) line.emplace(all, view.record);
    if (line->only_replaces_others(*climb)) return;
    Observation& growth = out.emplace_back(growing(stack, climb->growth, view));
    growth.climb = climb;
    if (!climb->is_small) return;
    growth.severity = Severity::note;
    growth.help = "nothing, unless the program is to run far longer";
  };
  const size_t before = out.size();
  for (const StackUsage* stack : stacks) look_at(stack->sites, 1, *stack);
  if (out.size() > before || stacks.size() == 1) return;
  const auto most = [](const StackUsage* stack) { return std::max(stack->at_peak.count, stack->at_end.count); };
  look_at(all, stacks.size(), *std::ranges::max(stacks, {}, most));
}

bool may_be_growth(const StackUsage& stack, const ProcessView& view) {
  // Libraries and the runtime load their code when it is first needed.
  const bool is_lazy = stack.origin->library != nullptr || stack.origin->runtimes_own;
  if (stack.kept || (stack.resource == Resource::module && is_lazy)) return false;
  const bool backs_pool = stack.has_pieces || is_pool_block(stack) ||
                          (stack.origin->pool != nullptr && stack.resource == Resource::vmm_mapping);
  return !backs_pool || !(is_seen_into(stack, view) || is_mostly_idle(stack, view));
}

// The pool grows because tensors do, and a library's memory because the objects that it hands out do.
void drop_consequences(Observations& found, const Observations& leaks) {
  std::set<std::string_view> pools;
  std::set<const Frame*> handle_sites;
  std::set<std::string> piled_up;  // the calls that made them
  const auto collect = [&](const Observation& cause) {
    if (cause.severity == Severity::note) return;
    if (row_of(cause.resource).in_pool) pools.insert(cause.at->trace->owner);
    if (!row_of(cause.resource).has_contents) return;
    if (cause.at->trace->site) handle_sites.insert(cause.at->trace->site_frame());
    if (cause.usage.count > 1) piled_up.insert(cause.at->hooked);
  };
  std::ranges::for_each(found, collect);
  std::ranges::for_each(leaks, collect);
  std::erase_if(found, [&](const Observation& growth) {
    if (row_of(growth.resource).in_pool || row_of(growth.resource).has_contents) return false;
    if (piled_up.contains(growth.at->trace->call)) return true;
    const Library* library = growth.at->library;
    if (library == nullptr) return false;
    if (std::ranges::any_of(piled_up, [&](const std::string& call) { return library->has_call(call); })) return true;
    const bool backs_pool = occupies_gpu(growth.resource) || growth.resource == Resource::vmm_mapping;
    if (backs_pool && pools.contains(growth.owner)) return true;
    const Frame* site = growth.at->trace->site_frame();
    return site != nullptr && std::ranges::any_of(handle_sites, [&](const Frame* handle) {
             return std::tie(handle->module, handle->offset, handle->file, handle->line) ==
                    std::tie(site->module, site->offset, site->file, site->line);
           });
  });
}

bool creates_handle(const Frame& frame) {
  const std::string_view call = public_name(frame.function);
  return frame.role == Role::library && !release_call(Resource::library_handle, call).empty();
}

bool left_a_handle_of(const Library& library, const ProcessView& view) {
  return view.record.state == ProcessState::exited &&
         std::ranges::any_of(view.record.holdings, [&](const record::Holding& left) {
           return left.resource == Resource::library_handle && library.has_call(view.origin(left.stack)->hooked);
         });
}

// A communicator can take seconds to build, piece by piece, which is most of a short run. Only what outlives its handle
// can pile up from there.
bool only_builds_handle(const Observation& growth, const ProcessView& view) {
  const Origin& origin = *growth.at;
  if (origin.library == nullptr || row_of(growth.resource).has_contents) return false;
  const bool on_own_thread = !origin.library->caches && !origin.trace->site;
  if (!on_own_thread && std::ranges::none_of(origin.trace->frames, creates_handle)) return false;
  if (on_own_thread && left_a_handle_of(*origin.library, view)) return true;
  return std::ranges::none_of(view.record.holdings, [&](const record::Holding& left) {
    return view.origin(left.stack) == &origin && left.resource == growth.resource;
  });
}

// Mappings rise with the memory behind them, which has the finding.
bool maps_growing_memory(const Observation& growth, const Observations& found) {
  return growth.resource == Resource::vmm_mapping && std::ranges::any_of(found, [&](const Observation& memory) {
           return memory.resource == Resource::vmm_allocation && memory.owner == growth.owner &&
                  memory.usage.bytes >= growth.usage.bytes;
         });
}

// The largest of each group names it, unless its holder is known.
void group_growth(Observations growths, Observations& out) {
  std::ranges::stable_sort(growths, [](const Observation& a, const Observation& b) {
    return a.severity != b.severity ? a.severity < b.severity : larger(a.usage, b.usage);
  });
  std::vector<const Observation*> leaders;
  for (Observation& growth : growths) {
    const auto known = std::ranges::find_if(leaders, [&](const Observation* one) {
      if (growth.is_unexplained && one->chain) return false;
      return growth.climb && one->climb && climb_together(*growth.climb, *one->climb);
    });
    const Observation& leader = *(known != leaders.end() ? *known : leaders.emplace_back(&growth));
    // What is too small for a warning says nothing beside one, nor does what a library keeps for each of them.
    const bool follows = growth.resource != leader.resource && growth.owner != kApplication && !growth.chain;
    if (follows || growth.severity != leader.severity) continue;
    if (growth.climb && !growth.chain)
      growth.grows_with = leader.chain ? leader.grows_with : hash_of(*leader.at->place);
    out.push_back(growth);
  }
}

}  // namespace

void observe_growth(const ProcessView& view, Observations& out) {
  std::map<SiteKey, SiteStacks> sites;
  for (const StackUsage& stack : view.usage) {
    if (may_be_growth(stack, view))
      sites[{stack.origin->place, owner_of(*stack.origin, stack.resource), stack.resource}].push_back(&stack);
  }
  Observations found;
  for (const auto& [key, stacks] : sites) observe_site(stacks, view, found);
  if (found.empty()) return;
  drop_consequences(found, out);
  std::erase_if(found, [&](const Observation& growth) { return only_builds_handle(growth, view); });

  std::map<SiteKey, size_t> leaks;
  std::map<SiteKey, uint64_t> kept;
  for (size_t i = 0; i < out.size(); ++i) {
    const SiteKey key{out[i].at->place, out[i].owner, out[i].resource};
    if (out[i].kind == Kind::leak && out[i].severity == Severity::error) leaks.try_emplace(key, i);
    if (out[i].kept) kept[key] += out[i].usage.count;
  }
  Observations unexplained;
  for (const Observation& growth : found) {
    const SiteKey key{growth.at->place, growth.owner, growth.resource};
    if (const auto leak = leaks.find(key); leak != leaks.end()) {
      out[leak->second].growth = growth.growth;
    } else if (kept[key] < growth.usage.count && !maps_growing_memory(growth, found)) {
      std::ranges::move(split_by_holder(growth, view), std::back_inserter(unexplained));
    }
  }
  group_growth(std::move(unexplained), out);
}

}  // namespace gpuleak::report
