#include "report/policy/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/model/phrases.h"
#include "report/policy/outcome.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

std::string who_ran(const Report& report) {
  std::set<int32_t> ranks;
  for (const Process& process : report.processes) {
    if (process.rank) ranks.insert(*process.rank);
  }
  return ranks.size() == report.processes.size() && !ranks.empty() ? format_count(ranks.size(), "rank")
                                                                   : format_count(report.processes.size(), "process");
}

// Why the absence of leaks proves nothing; empty if the run finished.
std::string reservation(const Report& report) {
  const Outcome outcome = outcome_of(report);
  std::vector<std::string> parts;
  const auto mention = [&](size_t number, std::string_view singular, std::string_view plural) {
    if (number == 0) return;
    parts.push_back(fmt::format("{} {}", report.processes.size() == 1 ? "The process" : format_count(number, "process"),
                                number == 1 ? singular : plural));
  };
  mention(outcome.killed, "was killed or crashed", "were killed or crashed");
  mention(outcome.replaced, "ended by exec", "ended by exec");
  mention(outcome.running, "is still running", "are still running");
  if (parts.empty() && outcome.killed_command) return "The command " + format_ending(*outcome.killed_command);
  return format_list(parts);
}

std::string peak_sentence(const Report& report) {
  std::string text;
  for (const Peak& peak : report.peaks) {
    const std::string_view word = row_of(peak.resource).peak_word;
    if (peak.usage.bytes == 0 || word.empty()) continue;
    text += fmt::format("{}{} {}", text.empty() ? " Peak: " : ", ", format_bytes(peak.usage.bytes), word);
  }
  return text.empty() ? text : text + ".";
}

}  // namespace

std::string verdict(const Report& report) {
  if (report.processes.empty() && report.findings.empty()) {
    return report.complete() ? "No process used CUDA, so there was nothing to check."
                             : "No verdict: nothing was checked.";
  }
  const auto errors = std::ranges::count(report.findings, Severity::error, &Finding::severity);
  const auto warnings = std::ranges::count(report.findings, Severity::warning, &Finding::severity);
  const std::string novelty = report.baseline.empty() ? "" : "new ";
  const std::string why = reservation(report);
  const bool all_clear = errors == 0 && why.empty() && report.complete();
  std::string text = all_clear ? "No " + novelty + "errors" : format_count(errors, novelty + "error");
  if (warnings > 0) text += " and " + format_count(warnings, novelty + "warning");
  text += " in " + who_ran(report);
  if (!why.empty()) text = fmt::format("{}, so leaks could not be judged. So far, {}", why, text);
  return (report.complete() ? "" : "No verdict: the evidence is incomplete. ") + text + "." + peak_sentence(report);
}

}  // namespace gpuleak::report
