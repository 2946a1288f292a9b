#include "report/output/text/history_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "report/format/known_libraries.h"
#include "report/model/phrases.h"
#include "report/model/wording.h"
#include "report/symbolise/names.h"

namespace gpuleak::report {
namespace {

constexpr size_t kDeepestIndent = 40;

// The innermost line of an installed package such as transformers, which says what the user's call was doing.
const Frame* framework_frame(const Trace& trace) {
  const auto inside = trace.frames.first(trace.site.value_or(0));
  const auto found = std::ranges::find_if(
      inside, [](const Frame& frame) { return frame.role == Role::package && frame.module.empty(); });
  return found != inside.end() ? &*found : nullptr;
}

// Beyond it is only the start-up of a Rust program, with a `main` that the compiler made.
bool starts_rust(const Frame& frame) { return frame.shown_name().starts_with("std::rt::lang_start"); }

// From the user's line outwards. Libraries that call back take one line, the system's frames none, and a
// test framework ends the stack.
std::vector<std::string> folded_lines(const Trace& trace, std::string_view root) {
  std::vector<std::string> lines;
  if (const Frame* inner = framework_frame(trace)) {
    Frame shown = *inner;
    shown.file = path_in_packages(inner->file);
    lines.push_back(format_frame(shown, root));
  }
  std::string_view library;
  for (size_t i = trace.site.value_or(0); i < trace.frames.size(); ++i) {
    const Frame& frame = trace.frames[i];
    if (frame.role == Role::test || starts_rust(frame)) break;
    if (frame.role == Role::library) library = frame.library;
    if (frame.role > Role::package) continue;
    if (!library.empty()) lines.push_back(fmt::format("... through {}", std::exchange(library, {})));
    lines.push_back(format_frame(frame, root));
    if (frame.function == "main" && !frame.module.empty()) break;
  }
  return lines;
}

// With no frame of the user's, the others are the only clue. Of an allocator's, the outermost says enough.
std::vector<std::string> siteless_lines(const Trace& trace, std::string_view root) {
  std::vector<std::string> lines;
  for (const Frame& frame : trace.frames) {
    if (frame.role == Role::test) break;
    if (&frame == trace.wrapper()) lines.clear();
    lines.push_back(format_frame(frame, root));
  }
  return lines;
}

std::vector<std::string> stack_lines(const Trace& trace, const RenderOptions& options, size_t depth) {
  const Frame* site = trace.site_frame();
  // Unless its static runtime was recognised, that may be the site.
  const bool stripped =
      site != nullptr && site->function.empty() && site->file.empty() && trace.site == 0 && trace.owner == kApplication;
  const bool whole = options.full_stacks || stripped;
  std::vector<std::string> lines;
  if (whole) {
    for (const Frame& frame : trace.frames) lines.push_back(format_frame(frame, options.source_root));
  } else {
    lines = site != nullptr ? folded_lines(trace, options.source_root) : siteless_lines(trace, options.source_root);
  }
  if (!whole && lines.size() > depth + 1) {
    const size_t more = lines.size() - depth;
    lines.resize(depth);
    lines.push_back(fmt::format("... {} more (--full-stacks)", more));
  } else if (trace.truncated) {
    lines.emplace_back("... deeper frames were not recorded");
  }
  return lines;
}

void write_column(Page& page, std::string margin, std::span<const std::string> lines) {
  for (const std::string& line : lines) {
    page.line(margin + line);
    margin.assign(margin.size(), ' ');
  }
}

void write_stack(Page& page, std::string_view event, const TraceRef& trace, const RenderOptions& options,
                 size_t depth) {
  if (!trace) return;
  const std::string lead = fmt::format("  {} by {}", event, describe_call(*trace));
  const std::vector<std::string> lines = stack_lines(*trace, options, depth);
  if (lines.empty()) return page.line(lead);
  const bool beside = lead.size() <= kDeepestIndent;
  if (!beside) page.line(lead);
  write_column(page, (beside ? lead : "    ") + " at ", lines);
}

}  // namespace

std::string describe_call(const Trace& trace) {
  if (trace.owner == kApplication) {
    const Frame* wrapper = trace.wrapper();
    return wrapper != nullptr ? fmt::format("{} through {}", trace.call, qualified_name(wrapper->shown_name()))
                              : trace.call;
  }
  // The C++ function behind a Python operator means nothing to the author of that line.
  const Frame* site = trace.site_frame();
  const bool is_binding = site != nullptr && site->module.empty() && trace.entry.find("::") != std::string::npos;
  return fmt::format("{} inside {}{}", trace.call, trace.owner,
                     trace.entry.empty() || is_binding ? "" : ", through " + trace.entry);
}

void write_callers(Page& page, const Trace& trace, const RenderOptions& options, size_t depth) {
  const std::vector<std::string> lines = stack_lines(trace, options, depth);
  const size_t own = std::min<size_t>(framework_frame(trace) != nullptr ? 2 : 1, lines.size());
  write_column(page, "  called from ", std::span(lines).subspan(own));
}

void write_history(Page& page, const Finding& finding, const Stacks& stacks, const RenderOptions& options,
                   size_t depth) {
  write_stack(page, row_of(finding.resource).acquired, stacks.acquired, options, depth);
  write_stack(page, "imported", stacks.imported, options, depth);
  write_stack(page, fill_in(row_of(finding.kind).earlier_event, finding), stacks.released, options, depth);
  write_stack(page, fill_in(row_of(finding.kind).offending_event, finding), stacks.offending, options, depth);
}

}  // namespace gpuleak::report
