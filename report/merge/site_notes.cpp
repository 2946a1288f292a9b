#include "report/merge/site_notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/attribute/wrappers.h"
#include "report/format/text_tools.h"
#include "report/symbolise/names.h"
#include "report/text/words.h"

namespace gpuleak::report {
namespace {

bool has_several_callers(const Finding& finding) {
  std::set<std::tuple<std::string_view, std::string_view, uint32_t>> callers;
  for (const Path& path : finding.paths) {
    const Trace& trace = *path.stacks.acquired;
    if (const auto caller = caller_of_site(trace))
      callers.emplace(trace.frames[*caller].function, trace.frames[*caller].file, trace.frames[*caller].line);
  }
  return callers.size() > 1;
}

void explain_wrappers(Finding& finding, const Origin& at) {
  const auto option_for = [](std::string_view start, const Frame& frame) {
    return format_command({"--wrapper", std::string(start) + qualified_name(frame.shown_name())});
  };
  if (const Frame* wrapper = at.trace->wrapper(); wrapper != nullptr && wrapper->guessed) {
    finding.notes.push_back(fmt::format("{} is taken for a wrapper; if the fault is inside it, pass {}",
                                        qualified_name(wrapper->shown_name()), option_for(kNoWrapper, *wrapper)));
  } else if (is_about_holding(finding.kind) && at.may_be_wrapper && has_several_callers(finding)) {
    finding.notes.push_back(fmt::format("if this function only hands it out, pass {} to blame each of its callers",
                                        option_for("", *finding.site)));
  }
}

}  // namespace

void explain_site(Finding& finding, const Origin& at) {
  if (finding.owner != kApplication) return;
  if (finding.severity != Severity::note) explain_wrappers(finding, at);
  if (!finding.site) {
    finding.notes.emplace_back("no frame of yours is on the stack");
    if (at.lost_its_frame)
      finding.notes.back() += ": the call was the last in its function; -fno-optimize-sibling-calls keeps that frame";
  } else if (!at.unread_debug.empty()) {
    finding.notes.emplace_back(at.unread_debug);
  } else if (finding.site->function.empty() && finding.site->file.empty()) {
    finding.notes.push_back(fmt::format("{} has no symbols (stripped?); build with -g and do not strip to get lines",
                                        file_name(finding.site->module)));
  } else if (finding.site->file.empty()) {
    finding.notes.push_back(
        fmt::format("{} has no debug information here; compile with -g to get lines", file_name(finding.site->module)));
  }
}

}  // namespace gpuleak::report
