// The few lines between the findings and the verdict.
#pragma once
#include "report/model/phrases.h"
#include "report/output/common/renderer.h"
#include "report/output/text/page.h"

namespace gpuleak::report {

// Who holds what, in place of one entry for each note.
void summarise_notes(Page& page, const Report& report, const RenderOptions& options);
// Findings that do not count: suppressed, kept on purpose, in the baseline, or fixed.
void write_set_aside(Page& page, const Report& report, const RenderOptions& options);
// Processes that did not simply exit.
void write_endings(Page& page, const Report& report, const RenderOptions& options);
// Peaks with their holders.
void write_memory(Page& page, const Report& report, const RenderOptions& options);
// The driver's figure beside the tracked one, where that says something about the program.
void write_gpus(Page& page, const Report& report, const RenderOptions& options);

// Memory by its size alone.
inline std::string brief_amount(Resource resource, Usage usage) {
  if (row_of(resource).is_memory) usage.count = 1;
  return format_amount(resource, usage);
}

inline void write_note(Page& page, const std::string& text) { page.line(Ink::note, "note", ": " + text); }

}  // namespace gpuleak::report
