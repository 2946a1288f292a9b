// What a test or a block of Python left behind is a leak, unless it is meant to outlast that.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/rules/chains.h"
#include "report/rules/rules.h"
#include "report/symbolise/source_text.h"

namespace gpuleak::report {
namespace {

bool is_first_use(const FirstUse& use, const record::Chain& chain) {
  if (use.is_memoised || chain.kind == ChainKind::memo || chain.kind == ChainKind::gradient) return true;
  if (chain.key.empty()) return use.outlives_call;
  const std::string_view expression = std::string_view(chain.key).substr(0, chain.key.rfind(" in "));
  return std::ranges::any_of(use.names, [&](const std::string& name) { return has_word(expression, name); });
}

void excuse(Observation& left, Excuse why, std::string help) {
  left.severity = Severity::note;
  left.excuse = why;
  left.help = std::move(help);
  left.grows_with.clear();
  left.notes.clear();
}

void judge(Observation& left, const record::Chain& chain, const ProcessView& view) {
  const Library* framework = framework_of(*left.acquired, left.resource);
  if (!chain.key.empty()) {
    hold_by(left, chain);
    left.reach = Reach::referenced;
    left.reach_doubt.clear();
  }
  if (chain.kind == ChainKind::fixture) return excuse(left, Excuse::fixture, "nothing: a wider fixture holds it");
  if (is_first_use(view.finder.first_use_of(*left.acquired), chain))
    return excuse(left, Excuse::cache, "nothing, unless it grows: it fills a cache on first use");
  if (!chain.file.empty() && !view.finder.is_users(chain.file))
    return excuse(left, Excuse::cache, "nothing, unless that package is yours: then name it in --own");
  if (framework == nullptr) return;
  if (chain.kind == ChainKind::none)
    return excuse(left, Excuse::cache,
                  fmt::format("nothing: no tensor or array has it, so it is {}'s own", framework->name));
  left.owner = kApplication;
  // A framework's caches are native too.
  left.severity = chain.kind == ChainKind::native ? Severity::warning : Severity::error;
  if (chain.kind == ChainKind::unknown) {
    left.notes.emplace_back("the search for its holder could not be finished, so it may be a cache");
    left.help = "drop the last reference to it, or mark it with gpuleak.keep()";
  }
}

}  // namespace

void judge_leftovers(const ProcessView& view, Observations& out) {
  for (Observation& held : out) {
    const std::optional<record::Chain> chain = std::exchange(held.chain, std::nullopt);
    if (held.kind == Kind::live_at_termination && is_piece(*held.acquired, held.resource))
      held.held_by = holder_of(held.at->place, held.resource, view);
    if (!chain || held.kind != Kind::leak || held.kept) continue;
    const bool is_frameworks = framework_of(*held.acquired, held.resource) != nullptr;
    // A check that was passed, or whose failure was caught, says nothing against what is still there at the exit.
    if (is_frameworks ? held.is_left_behind : held.severity != Severity::note) judge(held, *chain, view);
  }
}

}  // namespace gpuleak::report
