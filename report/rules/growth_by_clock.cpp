#include "report/rules/growth_by_clock.h"

#include <algorithm>

#include "report/rules/rise.h"

namespace gpuleak::report {
namespace {

// Where one caller's resources replace another's, as in a cache, a stack rises and the line does not.
bool rises_in_place_of_others(const Curve& stack, const Curve& site) {
  const bool by_bytes = std::ranges::max(stack.bytes) > 0;
  const std::vector<uint64_t>& own = by_bytes ? stack.bytes : stack.count;
  const std::vector<uint64_t>& all = by_bytes ? site.bytes : site.count;
  const auto first = std::ranges::find_if(own, [](uint64_t value) { return value != 0; }) - own.begin();
  const auto last = std::ranges::max_element(own) - own.begin();
  return all[last] < all[first] + (own[last] - own[first]) / 4;
}

}  // namespace

std::vector<RisingStack> find_growth_by_clock(const std::vector<const StackUsage*>& stacks,
                                              const record::Process& process) {
  Curve site = empty_curve(process);
  for (const StackUsage* stack : stacks) add(site, stack->curve);
  std::vector<RisingStack> found;
  for (const StackUsage* stack : stacks) {
    const auto growth = find_growth(stack->curve);
    if (growth && !rises_in_place_of_others(stack->curve, site)) found.push_back({stack, *growth});
  }
  if (!found.empty() || stacks.size() == 1) return found;
  if (const auto growth = find_growth(site)) {
    const auto top = [](const StackUsage* stack) { return std::ranges::max(stack->curve.count); };
    found.push_back({std::ranges::max(stacks, {}, top), *growth});
  }
  return found;
}

}  // namespace gpuleak::report
