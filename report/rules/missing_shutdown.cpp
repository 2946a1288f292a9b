// A framework that is never shut down keeps all that it set up. That is one fault, at the line that started it.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/model/phrases.h"
#include "report/rules/rules.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

const Library* keeper_of(const Observation& held) {
  return held.kind == Kind::leak && held.severity != Severity::note ? held.acquired->keeper : nullptr;
}

// The finding is of the resource that `largest` has, and names the others.
void gather_under(const Observation& largest, Observations& out) {
  const Library& keeper = *keeper_of(largest);
  std::map<Resource, Usage> others;
  std::erase_if(out, [&](const Observation& held) {
    if (keeper_of(held) != &keeper || held.resource == largest.resource) return false;
    add(others[held.resource], held.usage);
    return true;
  });
  std::vector<std::string> amounts;
  amounts.reserve(others.size());
  for (const auto& [resource, usage] : others) amounts.push_back(format_amount(resource, usage));
  const std::string cause = fmt::format("{} keeps this until {}{}{}", keeper.name, keeper.shutdown,
                                        amounts.empty() ? "" : ", and also ", format_list(amounts));
  for (Observation& held : out) {
    if (keeper_of(held) != &keeper) continue;
    held.at = largest.at;
    // Whether its own statics still point there says nothing about the program.
    held.reach = Reach::unknown;
    held.excuse = Excuse::none;
    held.held_by = held.reach_doubt = held.name = "";
    held.notes.insert(held.notes.begin(), cause);
    held.help = fmt::format("call {} before the program ends", keeper.shutdown);
  }
}

}  // namespace

void observe_missing_shutdown(const ProcessView& /*view*/, Observations& out) {
  std::map<const Library*, Observation> largest;  // of what starting it acquired
  for (const Observation& held : out) {
    if (keeper_of(held) == nullptr || !held.acquired->starts_keeper) continue;
    const auto [known, added] = largest.try_emplace(keeper_of(held), held);
    if (larger(held.usage, known->second.usage)) known->second = held;
  }
  for (const auto& entry : largest) gather_under(entry.second, out);
}

}  // namespace gpuleak::report
