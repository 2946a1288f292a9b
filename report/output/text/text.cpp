#include "report/output/text/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "report/output/text/handle_groups.h"
#include "report/output/text/summary_text.h"
#include "report/policy/outcome.h"
#include "report/policy/verdict.h"

namespace gpuleak::report {
namespace {

Ink verdict_ink(const Report& report) {
  if (exit_status(report, {}) != kStatusClean) return Ink::error;
  const bool warned = exit_status(report, {.severity = Severity::warning}) != kStatusClean;
  return warned || outcome_of(report).needs_mention() ? Ink::warning : Ink::good;
}

}  // namespace

std::string problems_text(const Report& report, const RenderOptions& options) {
  constexpr size_t kMostProblems = 20;
  Page page(options.colour);
  const size_t shown = options.notes ? report.problems.size() : std::min(report.problems.size(), kMostProblems);
  for (size_t i = 0; i < shown; ++i) page.line(Ink::error, "incomplete", ": " + report.problems[i].message);
  if (shown < report.problems.size())
    page.line(Ink::error, "incomplete",
              fmt::format(": and {} more (--notes lists them)", report.problems.size() - shown));
  return page.text();
}

void render_text(const Report& report, const RenderOptions& options, std::ostream& out) {
  const std::vector<TextBlock> blocks = text_blocks(report, options);
  for (const TextBlock& block : blocks) out << block_text(block, report, options) << '\n';
  Page summary(options.colour);
  if (!blocks.empty() && !options.shows_stacks())
    write_note(summary, "stacks are left out; `gpuleak report` shows them");
  write_endings(summary, report, options);
  if (!options.notes) summarise_notes(summary, report, options);
  write_set_aside(summary, report, options);
  for (const std::string& remark : report.remarks) write_note(summary, remark);
  if (const std::string spared = spared_errors(report, options.fail_on); !spared.empty()) write_note(summary, spared);
  write_memory(summary, report, options);
  write_gpus(summary, report, options);
  Page last(options.colour);
  last.line(verdict_ink(report), verdict(report));
  out << summary.text() << problems_text(report, options) << last.text();
}

}  // namespace gpuleak::report
