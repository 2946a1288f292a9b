// What the CI formats say about a finding or a run. All text here is terminal_safe.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "report/render/renderer.h"

namespace gpuleak::ci {

// Errors and warnings, worst first; notes only with --notes.
std::vector<const report::Finding*> shown_findings(const report::Report& report, const report::RenderOptions& options);

// As the gate decides, except that --fail-on never only spares the exit status: errors are still shown as failures.
bool counts_as_failure(const report::Finding& finding, report::FailOn fail_on);

// False if a process was killed or still runs: such a run must not look clean.
bool finished(const report::Report& report);

// "Seen in ./a and ./b --big."; empty if no command is known.
std::string seen_in(const report::Finding& finding, const report::Report& report);

// The headline, the function, the commands that had it, the notes and the remedy, as sentences on one line.
std::string summary_of(const report::Finding& finding, const report::Report& report);

struct Step {
  std::string_view what;
  const report::Trace* trace;
};

// The stacks that the finding has, oldest first.
std::vector<Step> history_of(const report::Finding& finding);

// At most `bytes` long, cut between characters and then ending in "...".
std::string shorten(std::string text, size_t bytes);

// Writes the chosen bytes as %XX.
std::string percent_encode(std::string_view text, bool (*needs_it)(unsigned char));

}  // namespace gpuleak::ci
