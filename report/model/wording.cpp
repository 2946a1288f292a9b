#include "report/model/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/format/text_tools.h"
#include "report/model/phrases.h"
#include "report/model/releases.h"
#include "report/text/ranges.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

std::string_view release_for(const Finding& finding) {
  return finding.stacks.acquired ? release_call(finding.resource, finding.stacks.acquired->call) : "";
}

bool holds(When when, const Finding& finding) {
  const Stacks& stacks = finding.stacks;
  switch (when) {
    case When::always: return true;
    case When::library: return finding.owner != kApplication;
    case When::note: return finding.severity == Severity::note;
    case When::no_error: return finding.severity != Severity::error;
    case When::singleton: return finding.excuse == Excuse::singleton;
    case When::referenced: return finding.excuse == Excuse::referenced;
    case When::python_holds: return !finding.contents.empty();
    case When::usual: return is_always_usual(finding.resource);
    case When::context: return finding.resource == Resource::context;
    case When::acquired: return stacks.acquired != nullptr;
    case When::release_known: return !release_for(finding).empty();
    case When::releasing: return stacks.acquired && stacks.offending && is_release_call(stacks.offending->call);
    case When::released_earlier: return stacks.released != nullptr;
    case When::no_call: return !stacks.offending;
    case When::only_released: return stacks.released && !stacks.offending;
    case When::by_free: return stacks.offending && stacks.offending->call == "free";
    case When::host_callback: return finding.phase == Phase::host_callback;
  }
  return false;
}

}  // namespace

std::string fill_in(const Wordings& wordings, const Finding& finding) {
  const auto* wording = std::ranges::find_if(wordings, [&](const Wording& one) { return holds(one.when, finding); });
  if (wording == std::end(wordings)) return {};
  const ResourceRow& resource = row_of(finding.resource);
  const Stacks& stacks = finding.stacks;
  const Usage& usage = finding.usage;
  const bool library = holds(When::library, finding);
  const std::string release(release_for(finding));
  // What a wrapper hands out goes back to it, and may be a piece of a pool.
  const bool is_wrapped = stacks.acquired && stacks.acquired->wrapper() != nullptr;
  return fmt::format(
      fmt::runtime(wording->text),
      fmt::arg("amount", format_amount(finding.resource, usage)),  // not for uses, whose sizes add up to nothing real
      fmt::arg("bytes", format_bytes(usage.bytes)),
      fmt::arg("request", format_bytes(finding.pressure ? finding.pressure->request : usage.bytes)),
      fmt::arg("times", usage.count > 1 ? " (" + format_count(usage.count, "time") + ")" : ""),
      fmt::arg("noun", resource.noun), fmt::arg("released", resource.released),
      fmt::arg("usual_because", resource.usual_because), fmt::arg("owner", finding.owner),
      fmt::arg("inside", library ? ", inside " + finding.owner : ""),
      fmt::arg("library_in", library ? finding.owner + " in " : ""),
      fmt::arg("call", stacks.offending ? stacks.offending->call : "CUDA"),
      fmt::arg("earlier_call", stacks.released ? stacks.released->call : ""), fmt::arg("release", release),
      fmt::arg("release_it", release.empty() || is_wrapped ? "release it" : "call " + release));
}

std::string headline(const Finding& finding) {
  const std::string text = fill_in(row_of(finding.kind).headline, finding);
  return finding.ranks.empty() ? text : fmt::format("{} ({})", text, format_ranks(finding.ranks));
}

std::string advice(const Finding& finding) {
  const KindRow& row = row_of(finding.kind);
  const std::string for_library = holds(When::library, finding) ? fill_in(row.library_advice, finding) : "";
  return for_library.empty() ? fill_in(row.advice, finding) : for_library;
}

std::string general_advice(Kind kind) {
  Finding finding;
  finding.kind = kind;
  finding.severity = row_of(kind).severity;
  return capitalised(advice(finding)) + ".";
}

}  // namespace gpuleak::report
