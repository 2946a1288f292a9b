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
  if (outcome.outlived > 0) parts.push_back(format_count(outcome.outlived, "process") + " outlived the command");
  if (parts.empty() && outcome.killed_command) return "The command " + format_ending(*outcome.killed_command);
  return format_list(parts);
}

// A sentence about a failure status, with a space after it; empty if there was none.
std::string failure_sentence(const Report& report) {
  const auto run = std::ranges::find_if(report.runs, [](const Run& one) { return one.ending.exit_status > 0; });
  if (run != report.runs.end()) {
    return fmt::format("{} failed with exit status {}. ",
                       run->rank ? fmt::format("Rank {}", *run->rank) : "The command",
                       run->ending.exit_status.value_or(0));
  }
  const auto first = std::ranges::find(report.processes, End::failed, &Process::end);
  if (first == report.processes.end()) return {};
  const size_t failed = outcome_of(report).failed;
  return fmt::format("{} failed{} with exit status {}. ",
                     report.processes.size() == 1 ? "The process" : format_count(failed, "process"),
                     failed > 1 ? ", the first" : "", first->ending.exit_status.value_or(0));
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

std::string unchecked_sentences(const Report& report) {
  std::string text;
  for (const UncheckedPool& pool : report.unchecked)
    text += fmt::format(" {} in {}'s pool was not checked: {}.", format_bytes(pool.bytes), pool.library, pool.help);
  return text;
}

}  // namespace

std::string verdict(const Report& report) {
  const std::string why = reservation(report);
  const std::string failure = failure_sentence(report);
  if (report.processes.empty() && report.findings.empty()) {
    const std::string ending = failure + (why.empty() ? "" : why + ". ");
    return report.complete() ? ending + "No process used CUDA, so there was nothing to check."
                             : ending + "No verdict: nothing was checked.";
  }
  const auto errors = std::ranges::count(report.findings, Severity::error, &Finding::severity);
  const auto warnings = std::ranges::count(report.findings, Severity::warning, &Finding::severity);
  const std::string novelty = report.baseline.empty() ? "" : "new ";
  const bool all_clear = errors == 0 && why.empty() && failure.empty() && report.complete();
  std::string text = all_clear ? "No " + novelty + "errors" : format_count(errors, novelty + "error");
  if (warnings > 0) text += " and " + format_count(warnings, novelty + "warning");
  text += " in " + who_ran(report);
  if (!why.empty()) text = fmt::format("{}, so leaks could not be judged. So far, {}", why, text);
  return (report.complete() ? "" : "No verdict: the evidence is incomplete. ") + failure + text + "." +
         peak_sentence(report) + unchecked_sentences(report);
}

}  // namespace gpuleak::report
