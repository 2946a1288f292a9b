#include "report/rules/chains.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace gpuleak::report {
namespace {

std::string_view advice_for(ChainKind kind) {
  switch (kind) {
    case ChainKind::name: return "delete it or set it to None once it has served, or stop adding to it";
    case ChainKind::collection:
    case ChainKind::fixture: return "clear it or limit its size, or keep numbers or copies on the host instead";
    case ChainKind::graph:
      return "keep its detach() or item() instead, or compute it under torch.no_grad(), or stop keeping it";
    case ChainKind::cycle:
      return "break the cycle, as with weakref: only the garbage collector frees one, and it knows nothing of the GPU";
    case ChainKind::exception: return "keep str(error) instead, or drop its frames with error.with_traceback(None)";
    case ChainKind::memo: return "give the cache a maxsize, or call its cache_clear()";
    case ChainKind::gradient: return "set the gradient to None, or stop keeping the tensor that has it";
    case ChainKind::native: return "look for the hook, callback or extension that it was given to";
    case ChainKind::unknown:
    case ChainKind::none: break;
  }
  return {};
}

// Those that matter, the largest first: of a line, or only of one stack to it. One without a key is what the search
// left unexplained.
std::vector<record::ChainShare> chains_of(const Place* place, Resource resource, const ProcessView& view,
                                          const Origin* only = nullptr) {
  std::map<std::string_view, record::ChainShare> by_key;
  Usage total;
  for (auto [at, last] = view.chains.equal_range(place); at != last; ++at) {
    const record::ChainShare& share = *at->second;
    if (share.resource != resource || (only != nullptr && view.origin(share.stack) != only)) continue;
    add(total, share.usage);
    const auto [known, added] = by_key.try_emplace(share.chain.key, share);
    if (!added) add(known->second.usage, share.usage);
    known->second.has_grown |= share.has_grown;
  }
  std::vector<record::ChainShare> shares;
  shares.reserve(by_key.size());
  for (auto& [key, share] : by_key) shares.push_back(std::move(share));
  // A loop's variable has the newest piece, and a queue of fixed length the few before it.
  std::ranges::stable_sort(shares, std::greater(), [&](const record::ChainShare& share) {
    const bool is_variable = share.chain.kind == ChainKind::name && share.usage.count * 2 < total.count;
    return std::tuple(share.has_grown && !is_variable, share.usage.bytes, !is_variable, !share.chain.key.empty());
  });
  const auto is_minor = [&](const record::ChainShare& share) {
    return !share.has_grown || share.usage.count < 4 || share.usage.bytes < total.bytes / 8;
  };
  if (!shares.empty()) shares.erase(std::remove_if(shares.begin() + 1, shares.end(), is_minor), shares.end());
  return shares;
}

void take_part(Observation& growth, double part) {
  const auto scaled = [part](const Usage& usage) {
    return Usage{static_cast<uint64_t>(std::llround(static_cast<double>(usage.count) * part)),
                 static_cast<uint64_t>(std::llround(static_cast<double>(usage.bytes) * part))};
  };
  growth.usage = scaled(growth.usage);
  growth.growth->peak = scaled(growth.growth->peak);
  growth.growth->bytes_per_second *= part;
  growth.growth->count_per_second *= part;
}

}  // namespace

void hold_by(Observation& observation, const record::Chain& chain) {
  observation.chain = chain;
  observation.held_by = chain.text;
  observation.help = advice_for(chain.kind);
  observation.grows_with = digest(chain.key);
}

std::string holder_of(const Place* place, Resource resource, const ProcessView& view) {
  const std::vector<record::ChainShare> shares = chains_of(place, resource, view);
  return shares.empty() ? "" : shares.front().chain.text;
}

Observations split_by_holder(const Observation& growth, const ProcessView& view) {
  std::vector<record::ChainShare> shares = chains_of(growth.at->place, growth.resource, view, growth.at);
  if (shares.empty()) shares = chains_of(growth.at->place, growth.resource, view);
  if (shares.empty()) return {growth};
  double total = 0;
  for (const record::ChainShare& share : shares) total += static_cast<double>(share.usage.bytes);
  Observations parts;
  for (const record::ChainShare& share : shares) {
    Observation& part = parts.emplace_back(growth);
    part.is_unexplained = share.chain.key.empty();
    if (!part.is_unexplained) hold_by(part, share.chain);
    if (part.severity == Severity::note) part.help = growth.help;
    if (shares.size() > 1 && total > 0) take_part(part, static_cast<double>(share.usage.bytes) / total);
  }
  return parts;
}

}  // namespace gpuleak::report
