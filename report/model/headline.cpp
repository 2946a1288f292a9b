// The first line of a finding.
#include <fmt/core.h>

#include "report/model/headline.h"
#include "report/model/phrases.h"
#include "report/text/ranges.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

std::string times(uint64_t count) { return count > 1 ? " (" + format_count(count, "time") + ")" : ""; }

// A late synchronise or copy names a resource without releasing it.
bool is_release(std::string_view call) {
  for (const std::string_view word : {"Free", "Destroy", "Release", "Unregister", "Unmap", "Unload", "Close"}) {
    if (call.find(word) != std::string_view::npos) return true;
  }
  return false;
}

std::string what_is_held(const Finding& finding, const std::string& amount) {
  if (finding.kind == Kind::growth) {
    return fmt::format("steady growth to {}{}", amount,
                       finding.owner == kApplication ? "" : ", inside " + finding.owner);
  }
  if (finding.owner != kApplication) return fmt::format("{} held by {}", amount, finding.owner);
  if (finding.kind == Kind::live_at_termination) return amount + " still held";
  if (finding.severity == Severity::note) return amount + " held until the end";
  return fmt::format("{} never {}", amount, released_word(finding.resource));
}

std::string what_happened(const Finding& finding) {
  const std::string amount = format_amount(finding.resource, finding.usage);
  const std::string call = finding.stacks.offending ? finding.stacks.offending->call : "CUDA";
  const std::string_view released = released_word(finding.resource);
  const std::string repeats = times(finding.usage.count);
  // Each use is counted, so the sum of their sizes would mean nothing.
  const std::string used = resource_noun(finding.resource) + " used";
  const bool is_context = finding.resource == Resource::context;
  switch (finding.kind) {
    case Kind::leak:
    case Kind::growth:
    case Kind::live_at_termination: return what_is_held(finding, amount);
    case Kind::call_after_shutdown:
      if (finding.stacks.acquired && is_release(call))
        return fmt::format("{} {} after the CUDA driver shut down", amount, released);
      return fmt::format("{} called after the CUDA driver shut down{}", call, repeats);
    case Kind::release_after_context_destroyed:
      return fmt::format("{} {} after {} was destroyed", amount, released, is_context ? "it" : "the context");
    case Kind::use_after_context_destroyed:
      return fmt::format("{} after {} was destroyed{}", used, is_context ? "it" : "its context", repeats);
    case Kind::double_release: return fmt::format("{} {} twice", amount, released);
    case Kind::use_after_release: return fmt::format("{} after it was {}{}", used, released, repeats);
    case Kind::mismatched_release:
      return fmt::format("{} passed to {}, which is for another kind of resource", amount, call);
    case Kind::invalid_release:
      if (finding.stacks.acquired)
        return fmt::format("{} given an address inside {}, not its start{}", call, resource_noun(finding.resource),
                           repeats);
      return fmt::format("{} given a pointer or handle that was never acquired{}", call, repeats);
    case Kind::failed_release: return fmt::format("{} not {}: {} failed", amount, released, call);
    case Kind::freed_while_imported:
      return fmt::format("{} {} while {} had it open", amount, finding.stacks.offending ? released : "lost",
                         finding.owner == kApplication ? "another process" : finding.owner + " in another process");
    case Kind::freed_while_registered:
      return fmt::format("{} of host memory unmapped while still registered{}", format_bytes(finding.usage.bytes),
                         repeats);
    case Kind::use_after_fork:
      return fmt::format("{} called in a child forked after CUDA had started{}", call, repeats);
    case Kind::out_of_memory:
      return fmt::format("a request for {} of {} failed{}",
                         format_bytes(finding.pressure ? finding.pressure->request : finding.usage.bytes),
                         resource_noun(finding.resource), repeats);
    case Kind::idle_context: return amount + " opened and never used";
  }
  return {};
}

}  // namespace

std::string_view acquired_word(Resource resource) {
  switch (resource) {
    case Resource::host_registration: return "registered";
    case Resource::vmm_mapping: return "mapped";
    case Resource::vmm_reservation: return "reserved";
    case Resource::ipc_mapping: return "opened";
    case Resource::module: return "loaded";
    case Resource::pinned_memory:
    case Resource::tensor: return "allocated";
    default: return occupies_gpu(resource) ? "allocated" : "created";
  }
}

std::string_view released_word(Resource resource) {
  switch (resource) {
    case Resource::host_registration: return "unregistered";
    case Resource::vmm_mapping: return "unmapped";
    case Resource::ipc_mapping: return "closed";
    case Resource::module: return "unloaded";
    case Resource::vmm_allocation:
    case Resource::context:
    case Resource::unknown: return "released";
    case Resource::vmm_reservation: return "freed";
    default: return acquired_word(resource) == "allocated" ? "freed" : "destroyed";
  }
}

std::string headline(const Finding& finding) {
  const bool inferred =
      finding.kind == Kind::use_after_context_destroyed && finding.stacks.released && !finding.stacks.offending;
  std::string text = inferred ? fmt::format("the process died when {} destroyed a context that {} was still using",
                                            finding.stacks.released->call, finding.owner)
                              : what_happened(finding);
  if (!inferred && finding.owner != kApplication && !is_about_holding(finding.kind) &&
      finding.kind != Kind::freed_while_imported) {
    text += ", inside " + finding.owner;
  }
  return finding.ranks.empty() ? text : fmt::format("{} ({})", text, format_ranks(finding.ranks));
}

}  // namespace gpuleak::report
