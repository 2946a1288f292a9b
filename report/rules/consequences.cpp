// After a capture that was never ended, or a fault of the GPU's, later calls fail too. That is one fault.
#include "report/rules/consequences.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/model/code_names.h"
#include "report/model/phrases.h"
#include "report/rules/rules.h"
#include "report/rules/uses.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

bool failed_with(const Observation& release, bool (*is_cause)(int32_t)) {
  return release.kind == Kind::failed_release && is_cause(release.incident->result.value_or(0));
}

// Takes out the failed releases that are no graver than their cause, and names them in its notes.
void fold_failed_releases(Observations& out, const record::Incident* cause, const auto& follows_from_it) {
  const Severity severity = std::ranges::find(out, cause, &Observation::incident)->severity;
  uint64_t count = 0;
  std::string first;
  std::erase_if(out, [&](const Observation& release) {
    if (!follows_from_it(release) || release.severity < severity) return false;
    if (count == 0) first = release.offending->trace->call + at_site_of(release.offending);
    count += release.usage.count;
    return true;
  });
  if (count == 0) return;
  std::ranges::find(out, cause, &Observation::incident)
      ->notes.push_back(count == 1 ? first + " failed because of it"
                                   : fmt::format("{} releases failed because of it, first {}", count, first));
}

std::string name_of_fault(int32_t result) {
  constexpr int32_t kIllegalAddress = 700;
  return result == kIllegalAddress ? "an illegal address" : result_name("cudaDeviceSynchronize", result);
}

std::vector<std::string> describe_gpu_fault(const ProcessView& view) {
  std::vector<std::string> recent;
  std::vector<std::string> lines;
  for (const record::Launch& launch : view.record.launches) {
    const std::string work = describe_work(launch.use);
    if (launch.released) {
      lines.push_back(fmt::format("{} was given {} that was {}{}{}", work,
                                  format_amount(launch.resource, {1, launch.bytes}), row_of(launch.resource).released,
                                  at_site_of(view.origin(launch.released)),
                                  launch.use.doubt == Doubt::unlearned ? ", inside a struct" : ""));
    } else if (std::ranges::find(recent, work) == recent.end()) {
      recent.push_back(work);
    }
  }
  const std::string fault = "the GPU reported " + name_of_fault(view.record.launches.front().result);
  lines.insert(lines.begin(), recent.empty() ? fault : fault + "; the latest launches were " + format_list(recent));
  return lines;
}

bool preceded_gpu_fault(const Observation& use, const ProcessView& view) {
  const record::Incident* incident = use.incident;
  if (incident == nullptr || !incident->use || !incident->released || use.severity == Severity::note) return false;
  return std::ranges::any_of(view.record.launches, [&](const record::Launch& launch) {
    return launch.released == incident->released && launch.acquired == incident->acquired &&
           launch.use.kernel == incident->use->kernel;
  });
}

}  // namespace

void explain_captures(const ProcessView& view, Observations& out) {
  // A process that runs, or was killed, may be in the midst of a proper one.
  std::erase_if(out, [&](const Observation& capture) {
    if (capture.kind != Kind::unfinished_capture || view.record.state == ProcessState::exited) return false;
    return view.record.state == ProcessState::running || capture.incident->result.value_or(0) == 0;
  });
  std::vector<const record::Incident*> unfinished;
  for (Observation& observation : out) {
    if (failed_with(observation, is_due_to_capture)) {
      observation.help = fmt::format("release it before the stream capture{} begins, or after it ends",
                                     at_site_of(view.origin(observation.incident->capture)));
    }
    if (observation.kind != Kind::unfinished_capture) continue;
    unfinished.push_back(observation.incident);
    if (observation.incident->result.value_or(0) != 0)
      observation.notes.push_back("later calls failed with " + observation.result);
    observation.result.clear();
  }
  for (const record::Incident* capture : unfinished) {
    fold_failed_releases(out, capture, [&](const Observation& release) {
      return failed_with(release, is_due_to_capture) && release.incident->capture == capture->offending;
    });
  }
}

void explain_gpu_fault(const ProcessView& view, Observations& out) {
  if (view.record.launches.empty()) return;
  const std::vector<std::string> lines = describe_gpu_fault(view);
  const Observation* cause = nullptr;
  for (Observation& observation : out) {
    if (failed_with(observation, is_gpu_fault)) {
      observation.notes.insert(observation.notes.end(), lines.begin(), lines.end());
    } else if (preceded_gpu_fault(observation, view)) {
      observation.notes.push_back("then " + lines.front());
      if (cause == nullptr || observation.severity < cause->severity) cause = &observation;
    }
  }
  if (cause == nullptr) return;
  fold_failed_releases(out, cause->incident,
                       [](const Observation& release) { return failed_with(release, is_gpu_fault); });
}

std::string untold_gpu_fault(const ProcessView& view, const Observations& observations) {
  const auto tells = [&](const Observation& one) {
    return failed_with(one, is_gpu_fault) || preceded_gpu_fault(one, view);
  };
  if (view.record.launches.empty() || std::ranges::any_of(observations, tells)) return {};
  return fmt::format("{}", fmt::join(describe_gpu_fault(view), "; "));
}

}  // namespace gpuleak::report
