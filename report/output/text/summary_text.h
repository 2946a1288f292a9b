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
// Peaks with their holders, and the driver's figure beside the tracked one.
void write_memory(Page& page, const Report& report, const RenderOptions& options);

// Kinds that cost next to nothing, or only show memory that is counted elsewhere. Summaries leave them out.
constexpr bool is_bookkeeping(Resource resource) {
  return resource == Resource::context || resource == Resource::module || resource == Resource::vmm_mapping ||
         resource == Resource::vmm_reservation;
}

// Memory by its size alone.
inline std::string brief_amount(Resource resource, Usage usage) {
  if (resource_noun(resource).ends_with(" memory")) usage.count = 1;
  return format_amount(resource, usage);
}

inline void write_note(Page& page, const std::string& text) { page.line(Ink::note, "note", ": " + text); }

}  // namespace gpuleak::report
